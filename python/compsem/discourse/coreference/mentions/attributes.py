"""The grammatical and semantic attributes of a mention."""

from enum import IntEnum, StrEnum


class CategoricalValue(StrEnum):
    """A string that also has an integer code, for NumPy columns.

    Saved models depend on both the string, which appears in feature names, and the order of the members.

    Attributes:
        code: The member's index in its enumeration.
    """

    def __init__(self, value: str) -> None:
        self.code = len(type(self).__members__)

    def __repr__(self) -> str:
        # The documented attributes of a mention are strings, so they print as strings.
        return repr(str(self))


class Form(CategoricalValue):
    """The form of a referring expression."""

    INDEFINITE = "indefinite"
    DEFINITE = "definite"
    PROPER = "proper"
    PRONOUN = "pronoun"


class Number(CategoricalValue):
    """Grammatical number."""

    SINGULAR = "singular"
    PLURAL = "plural"
    UNKNOWN = "unknown"


class Animacy(CategoricalValue):
    """The type of referent."""

    PERSON = "person"
    ANIMAL = "animal"
    GROUP = "group"
    THING = "thing"
    UNKNOWN = "unknown"


class Role(CategoricalValue):
    """Grammatical role."""

    SUBJECT = "subject"
    OBJECT = "object"
    OTHER = "other"


class PronounFamily(CategoricalValue):
    """The paradigm of a personal pronoun, named by its subject form. `NONE` is for other mentions."""

    NONE = ""
    HE = "he"
    SHE = "she"
    IT = "it"
    THEY = "they"
    I = "i"  # noqa: E741
    WE = "we"
    YOU = "you"

    def mask_gender(self) -> "PronounFamily":
        """Map `SHE` to `HE`, so that a feature cannot distinguish them.

        Returns:
            `HE` for `SHE`, and otherwise the family itself.
        """
        return PronounFamily.HE if self is PronounFamily.SHE else self


class Gender(IntEnum):
    """A gender with the strength of its evidence.

    The values are weights: their sum over an entity's mentions estimates its gender, and the product of two values is
    negative if they disagree.
    """

    FEMININE = -2
    LIKELY_FEMININE = -1
    UNKNOWN = 0
    LIKELY_MASCULINE = 1
    MASCULINE = 2

    @property
    def is_known(self) -> bool:
        """Whether there is any evidence of a gender."""
        return self is not Gender.UNKNOWN

    @property
    def is_certain(self) -> bool:
        """Whether the gender follows from the word's meaning."""
        return self is Gender.MASCULINE or self is Gender.FEMININE

    def as_likely(self) -> "Gender":
        """Reduce the evidence from certain to likely.

        Returns:
            `LIKELY_MASCULINE`, `LIKELY_FEMININE` or `UNKNOWN`.
        """
        if self is Gender.MASCULINE:
            return Gender.LIKELY_MASCULINE
        if self is Gender.FEMININE:
            return Gender.LIKELY_FEMININE
        return self


def are_opposite_genders(first: int, second: int) -> bool:
    """Test whether one value is masculine and the other feminine.

    Args:
        first: A `Gender`, or a sum of them.
        second: A `Gender`, or a sum of them.

    Returns:
        `False` if they agree or either is unknown.
    """
    return first * second < 0
