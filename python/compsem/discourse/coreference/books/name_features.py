"""The features that decide whether a name is a person's. The shipped model depends on the feature strings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from compsem.discourse.common.component import Features, ModelComponent
from compsem.discourse.common.token_table import TokenTable, bucketize
from compsem.discourse.coreference.books.human_verbs import precedes_human_verb
from compsem.discourse.coreference.books.layout import NARRATION, QuotationLayout
from compsem.discourse.coreference.books.name_contexts import find_left_context, has_article, is_locative, is_speech_tag
from compsem.discourse.coreference.books.name_spans import NameSpan, is_capitalized_by_position
from compsem.discourse.coreference.books.speaker_features import is_speech_subject, is_vocative
from compsem.discourse.coreference.clustering.person_names import PersonName
from compsem.discourse.coreference.mentions.dependencies import get_case_marker, get_entity_type
from compsem.discourse.coreference.mentions.lexicon import Lexicon
from compsem.discourse.coreference.mentions.mention import Mention

_GENDERED_PRONOUNS = frozenset(["he", "him", "his", "himself", "she", "her", "herself"])
_STATIVE_VERBS = ("be", "have")
_PRONOUN_WINDOW = 10  # tokens after a name
_LOCATION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """abbey avenue bay bridge cape castle church city college corner cottage county court creek cross farm fields
        forest fort gardens gate grange grove hall heath heights hill hotel house inn island isle lake lane lodge manor
        market mill mount mountain palace park place port priory river road san school springs square station street
        terrace tower town valley villa wells yard""",
    )
)
_MIN_CUE_PERCENT = 4  # a cue that is rarer among a name's occurrences is noise


@dataclass
class _CueCounts:
    """The cues of all occurrences of a name or a word."""

    occurrence_count: int = 0
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, cues: Features) -> None:
        self.occurrence_count += 1
        self.counts.update(cues)

    def summarize(self, scope: str) -> Features:
        frequency = bucketize(self.occurrence_count, 2, 4)
        features = [f"{scope} frequency {frequency}"]
        for cue, count in self.counts.items():
            if level := bucketize(100 * count // self.occurrence_count, _MIN_CUE_PERCENT, 25, 51):
                features += [f"{scope} {cue}", f"{scope} {cue} {level} {frequency}"]
        return features


def find_next_pronouns(chains: Iterable[list[Mention]]) -> dict[Mention, Mention]:
    """Return for each nominal the first third-person pronoun that follows it in its chain, before the next name."""
    next_pronouns = {}
    for chain in chains:
        pronoun = None
        for mention in reversed(chain):
            if mention.pronoun:
                pronoun = mention if mention.person == 3 else pronoun
            elif pronoun is not None:
                next_pronouns[mention] = pronoun
                pronoun = None if mention.name else pronoun
    return next_pronouns


def extract_predicate_features(tokens: TokenTable, mention: Mention) -> Features:
    """Describe what is said of `mention`. Pronouns have these features too, which teaches what only people do."""
    governor = tokens.get_value(tokens.lemmas, tokens.heads[mention.head])
    slot = "possessor" if mention.possessive else f"{mention.role} {get_case_marker(tokens, mention.head)}"
    return [f"predicate {governor} {slot}", f"predicate {tokens.get_value(tokens.tags, mention.verb)} {slot}"]


def _describe_spelling(word: str) -> str:
    if len(word) == 1:
        return "initial"
    if word.isupper():
        return "upper"
    return "title" if word.isalpha() else "mixed"


def _precedes_gendered_pronoun(tokens: TokenTable, span: NameSpan) -> bool:
    for token in range(span.stop, min(span.stop + _PRONOUN_WINDOW, len(tokens))):
        if tokens.lower[token] in _GENDERED_PRONOUNS:
            return True
        if tokens.pos[token] == "PROPN":
            break
    return False


def _list_cues(tokens: TokenTable, span: NameSpan, layout: QuotationLayout, next_pronoun: Mention | None) -> Features:
    """List the evidence that one occurrence of a name gives about its other occurrences."""
    mention = span.mention
    left = tokens.get_value(tokens.lower, find_left_context(tokens, span))
    right = tokens.get_value(tokens.lower, span.stop)
    is_possessor = tokens.get_value(tokens.tags, span.stop) == "POS"
    verb = span.stop + (tokens.get_value(tokens.pos, span.stop) == "ADV")
    is_clause_start = tokens.get_value(tokens.pos, span.first - 1) not in ("ADP", "DET", "NOUN", "PROPN")
    is_subject = is_clause_start and tokens.get_value(tokens.tags, verb) in ("VBD", "VBN", "MD")
    is_initial = is_capitalized_by_position(tokens, span.first)
    is_quoted = layout.quotation_indices[span.first] != NARRATION
    cues = {
        "human": precedes_human_verb(tokens, span.first, span.stop),
        "tag": is_speech_tag(tokens, span, layout),
        f"agent {tokens.get_value(tokens.lemmas, verb) in _STATIVE_VERBS}": is_subject,
        f"gendered {is_subject or is_possessor}": _precedes_gendered_pronoun(tokens, span),
        f"position {is_initial} {is_quoted}": True,
        f"address {is_initial}": is_quoted and is_vocative(tokens, mention),
        "titled": bool(span.prefixes),
        "speaker": is_speech_subject(tokens, mention),
        "possessor": is_possessor,
        "locative": is_locative(tokens, span),
        "comitative": left in ("with", "by"),
        "article": has_article(tokens, span),
        "relative": tokens.get_value(tokens.lower, span.stop + (right == ",")) in ("who", "whom", "whose"),
        "modifier": tokens.relations[mention.head] in ("compound", "amod"),
        f"pronoun {next_pronoun and next_pronoun.pronoun_family.mask_gender()}": next_pronoun is not None,
        f"role {mention.role}": True,
        f"entity {get_entity_type(tokens, span.stop - 1)}": True,
        f"pos {tokens.tags[span.stop - 1]}": True,
    }
    return [cue for cue, is_present in cues.items() if is_present]


def _extract_context_features(tokens: TokenTable, span: NameSpan) -> Features:
    mention = span.mention
    left = tokens.get_value(tokens.lower, find_left_context(tokens, span))
    right = tokens.get_value(tokens.lower, span.stop)
    is_initial = is_capitalized_by_position(tokens, span.first)
    return [
        f"relation {tokens.relations[mention.head]}",
        f"entity {get_entity_type(tokens, span.stop - 1)} {mention.role} {has_article(tokens, span)}",
        f"left {left}",
        f"left lemma {tokens.get_value(tokens.lemmas, span.first - 2)} {left}",
        f"right {right}",
        f"right tag {tokens.get_value(tokens.tags, span.stop)} {is_initial}",
        f"elided {right[:1] in ('-', "'") and tokens.get_value(tokens.tags, span.stop) != 'POS'}",
        f"spelling {_describe_spelling(span.text.split()[-1])} {len(span.name.words) > 1}",
        *extract_predicate_features(tokens, mention),
    ]


@dataclass(frozen=True)
class NameLexicon:
    """The word lists that describe a name.

    Attributes:
        common: Given names and common nouns.
        proper_nouns: The `class` of WordNet's capitalized nouns, which is negative for a named individual.
    """

    common: Lexicon
    proper_nouns: ModelComponent

    def _get_proper_class(self, words: Sequence[str]) -> int:
        index = self.proper_nouns.feature_indices.get(" ".join(words))
        return 0 if index is None else int(self.proper_nouns.weights["class"][index])

    def extract_features(self, name: PersonName) -> Features:
        """Describe the words of `name`."""
        first_word = name.words[0]
        last_word = name.words[-1]
        shape = f"{len(name.words) > 1} {bool(name.title)}"
        given_name = f"{self.common.has_given_name(first_word)} {self.common.get_name_gender(first_word).is_known}"
        noun_class = self.common.get_noun_entry(last_word).noun_class
        return [
            f"title {name.title}",
            f"length {min(len(name.words), 4)}",
            f"given {given_name} {shape}",
            f"given {given_name} noun {bool(noun_class)} {shape}",
            f"noun {noun_class} {shape}",
            f"first noun {self.common.get_noun_entry(first_word).noun_class} {shape}",
            f"proper {self._get_proper_class(name.words)} {shape}",
            f"proper {self._get_proper_class(name.words)} {given_name}",
            f"last proper {self._get_proper_class([last_word])} {shape}",
            f"plural {last_word.endswith('s') and self._get_proper_class([last_word[:-1]])}",
            f"letters {bucketize(len(last_word), 3, 4, 6)} {shape}",
            f"location {first_word in _LOCATION_WORDS} {last_word in _LOCATION_WORDS} {shape}",
            f"location {last_word in _LOCATION_WORDS} {given_name} {shape}",
            *(f"suffix {last_word[-length:]}" for length in (1, 2, 3, 4)),
            f"last word {last_word if len(name.words) > 1 else ''}",
            f"first word {first_word if len(name.words) > 1 else ''}",
        ]


def extract_name_features(
    tokens: TokenTable,
    spans: Sequence[NameSpan],
    layout: QuotationLayout,
    next_pronouns: Mapping[Mention, Mention],
    lexicon: NameLexicon,
) -> list[Features]:
    """Describe each name by its context, and by the contexts of the name and its last word in the whole text.

    Args:
        tokens: The parsed document.
        spans: Its candidate names.
        layout: Its quotations.
        next_pronouns: The result of `find_next_pronouns`.
        lexicon: The word lists.

    Returns:
        The features of each of `spans`.
    """
    lowercase_counts = Counter(word.text for word in tokens.words if word.text.islower())
    cue_rows = [_list_cues(tokens, span, layout, next_pronouns.get(span.mention)) for span in spans]
    name_cues: dict[PersonName, _CueCounts] = defaultdict(_CueCounts)
    word_cues: dict[str, _CueCounts] = defaultdict(_CueCounts)
    for span, cues in zip(spans, cue_rows, strict=True):
        name_cues[span.name].add(cues)
        for word in {span.name.words[0], span.name.words[-1]}:
            word_cues[word].add(cues)

    features_by_name = {}
    for name, counts in name_cues.items():
        word_counts = word_cues[name.words[-1]]
        is_mostly_lowercase = lowercase_counts[name.words[-1]] >= word_counts.occurrence_count
        features_by_name[name] = [
            *lexicon.extract_features(name),
            *counts.summarize("name"),
            *(word_counts.summarize("word") if word_counts.occurrence_count > counts.occurrence_count else []),
            f"lowercase {is_mostly_lowercase} {len(name.words) > 1 or bool(name.title)}",
        ]
    return [
        [*features_by_name[span.name], *(f"here {cue}" for cue in cues), *_extract_context_features(tokens, span)]
        for span, cues in zip(spans, cue_rows, strict=True)
    ]
