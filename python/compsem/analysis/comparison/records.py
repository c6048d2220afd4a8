"""The rows of a comparison's results. A missing value is `None`."""

from typing import NamedTuple


class Estimate(NamedTuple):
    """A distance between groups.

    Attributes:
        score: Half the squared distance between the groups' mean usage vectors, at least 0.
        low: Lower bound of its 95% interval.
        high: Upper bound of that interval.
    """

    score: float
    low: float
    high: float


class Shift(NamedTuple):
    """The test result of one word.

    Attributes:
        word: The word, or the label of a target.
        score: The difference in use beyond the corpus-wide change. 0 is the same use.
        low: Lower bound of the score's 95% interval.
        high: Upper bound of that interval.
        p_value: The p-value, adjusted for all tested words.
        significant: Whether `p_value` is at most `alpha`.
        frequencies: The number of occurrences in each group.
        effect_size: The score as a fraction of that between two unrelated words: 0 is the same use, and 1 is as
            different as two random words of the corpus.
        corpus_effect_size: The corpus-wide change on the same scale, between the groups in which the word was tested.
        group_count: The number of groups in which the word is frequent enough to be tested.
        new_in: The group in which the word is new, if any.
    """

    word: str
    score: float
    low: float
    high: float
    p_value: float
    significant: bool
    frequencies: dict[str, int]
    effect_size: float
    corpus_effect_size: float
    group_count: int
    new_in: str | None


class NewWord(NamedTuple):
    """A word that is frequent in one group and almost absent from the earlier groups, or from the reference group.

    Attributes:
        word: The word.
        group: The first group in which it is frequent.
        frequency: Its occurrences in that group.
        per_million: Those per million tokens.
        baseline_frequency: Its occurrences in the groups from which it is almost absent.
    """

    word: str
    group: str
    frequency: int
    per_million: float
    baseline_frequency: int


class TrajectoryPoint(NamedTuple):
    """The distance of a word's use in one group from its use in the reference group.

    Attributes:
        group: The group.
        score: The difference in use from the reference group, as in `Shift`.
        low: Lower bound of the score's 95% interval.
        high: Upper bound of that interval.
    """

    group: str
    score: float | None
    low: float | None
    high: float | None


class TrajectoryRow(NamedTuple):
    """A word's frequency in one group, and its distance from the reference group.

    Attributes:
        word: The word, or the label of a target.
        group: The group.
        reference: The reference group.
        frequency: The number of occurrences in the group.
        per_million: The frequency per million tokens of the group.
        score: The difference in use from the reference group, as in `Shift`.
        low: Lower bound of the score's 95% interval.
        high: Upper bound of that interval.
        effect_size: The score as a fraction of that between two unrelated words.
    """

    word: str
    group: str
    reference: str | None
    frequency: int
    per_million: float
    score: float | None
    low: float | None
    high: float | None
    effect_size: float | None


class Contrast(NamedTuple):
    """The test of one group against the reference group.

    Attributes:
        word: The word, or the label of a target.
        group: The group.
        reference: The reference group.
        score: The difference in use from the reference group, as in `Shift`.
        low: Lower bound of the score's 95% interval.
        high: Upper bound of that interval.
        effect_size: The score as a fraction of that between two unrelated words.
        p_value: The p-value, adjusted for the word's other contrasts.
        significant: Whether `p_value` is at most `alpha`.
    """

    word: str
    group: str
    reference: str | None
    score: float | None
    low: float | None
    high: float | None
    effect_size: float | None
    p_value: float | None
    significant: bool | None


class AxisPosition(NamedTuple):
    """The position of a word's contexts in one group on a semantic axis.

    Attributes:
        word: The word, or the label of a target.
        group: The group.
        score: The position on the axis.
        low: Lower bound of the score's 95% interval.
        high: Upper bound of that interval.
    """

    word: str
    group: str
    score: float | None
    low: float | None
    high: float | None


class NeighborRow(NamedTuple):
    """A neighbor of a word in one group.

    Attributes:
        word: The word, or the label of a target.
        group: The group.
        rank: The neighbor's rank, which is 1 for the nearest.
        neighbor: The neighboring word.
        cosine: The cosine between the two in the group's space.
    """

    word: str
    group: str
    rank: int
    neighbor: str
    cosine: float


class ConcordanceRow(NamedTuple):
    """An occurrence of a word in its context.

    Attributes:
        word: The word, or the label of a target.
        group: The group.
        document: The index of the document.
        source: A description of the document, from its metadata.
        left: The text before the occurrence.
        match: The occurrence as written.
        right: The text after it.
    """

    word: str
    group: str
    document: int
    source: str
    left: str
    match: str
    right: str
