"""The `Mention` type."""

from dataclasses import dataclass, field

from compsem.discourse.common.token_table import ROOT, TokenTable
from compsem.discourse.coreference.mentions.attributes import Animacy, Form, Gender, Number, PronounFamily, Role
from compsem.discourse.coreference.mentions.lexicon import UNKNOWN_CLASS, Pronoun


@dataclass(slots=True, repr=False, eq=False)
class Mention:
    """A span of text that refers to an entity. Token indices count through the whole document.

    Attributes:
        start: Character offset of the start.
        end: Character offset of the end, excluded.
        text: The document's text from `start` to `end`.
        form: `"indefinite"`, `"definite"`, `"proper"` or `"pronoun"`.
        number: `"singular"`, `"plural"` or `"unknown"`.
        animacy: `"person"`, `"animal"`, `"group"`, `"thing"` or `"unknown"`.
        person: Grammatical person: 1, 2 or 3.
        role: `"subject"`, `"object"` or `"other"`.
        possessive: Whether the mention is a possessor.
        coordinated: Whether the mention is a whole coordination, such as "Kim and Sandy".
        pleonastic: Whether the mention is an *it* that does not refer.
        sentence: Index of the sentence.
        head: Token index of the syntactic head.
        first: Index of the first token.
        stop: Index after the last token.
        gender_evidence: The gender, with the strength of its evidence.
        kind: WordNet's lexicographer file for the head noun, 1 for a given name, or 0 if unknown.
        pronoun: The lexicon entry of a personal pronoun, or `None` for other mentions.
        name: Token indices of a proper name, without its titles.
        declared_name: The key of `aliases` that the mention's text was declared for, or `None`.
        verb: Token index of the verb that the mention is an argument of, or -1.
        clause: Token index of the head of the nearest enclosing clause.
    """

    start: int = 0
    end: int = 0
    text: str = ""
    form: Form = Form.INDEFINITE
    number: Number = Number.SINGULAR
    animacy: Animacy = Animacy.UNKNOWN
    person: int = 3
    role: Role = Role.OTHER
    possessive: bool = False
    coordinated: bool = False
    pleonastic: bool = False
    sentence: int = 0
    head: int = 0
    first: int = 0
    stop: int = 0
    gender_evidence: Gender = Gender.UNKNOWN
    kind: int = UNKNOWN_CLASS
    pronoun: Pronoun | None = None
    name: list[int] = field(default_factory=list)
    verb: int = ROOT
    clause: int = ROOT
    declared_name: str | None = None

    @property
    def gender(self) -> str:
        """One of `"masculine"`, `"feminine"`, `"neuter"` and `"unknown"`."""
        if self.gender_evidence > Gender.UNKNOWN:
            return "masculine"
        if self.gender_evidence < Gender.UNKNOWN:
            return "feminine"
        return "neuter" if self.animacy is Animacy.THING else "unknown"

    @property
    def pronoun_family(self) -> PronounFamily:
        """The paradigm of a personal pronoun, or the empty string for other mentions."""
        return self.pronoun.family if self.pronoun else PronounFamily.NONE

    @property
    def is_reflexive(self) -> bool:
        """Whether the mention is a reflexive pronoun."""
        return self.pronoun is not None and self.pronoun.reflexive

    @property
    def is_gendered_pronoun(self) -> bool:
        """Whether the mention is a form of *he* or *she*."""
        return self.pronoun is not None and self.gender_evidence is not Gender.UNKNOWN

    @property
    def core_tokens(self) -> list[int]:
        """Token indices of the name, or of the head if there is no name."""
        return self.name or [self.head]

    def set_span(self, tokens: TokenTable, first: int, stop: int) -> None:
        """Make the mention cover `range(first, stop)` of `tokens`, and update its offsets and text."""
        self.first = first
        self.stop = stop
        self.start, self.end = tokens.get_offsets(first, stop)
        self.text = tokens.document.text[self.start : self.end]

    def __repr__(self) -> str:
        return f"<Mention {self.text!r:.60} at {self.start}>"
