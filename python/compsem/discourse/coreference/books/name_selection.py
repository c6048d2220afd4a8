"""The decision which names are people's. Clear evidence from many occurrences overrides the classifier."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.books.human_verbs import precedes_human_verb
from compsem.discourse.coreference.books.layout import NARRATION, QuotationLayout
from compsem.discourse.coreference.books.name_contexts import has_article, is_locative, is_speech_tag
from compsem.discourse.coreference.books.name_spans import NameSpan, is_capitalized_by_position
from compsem.discourse.coreference.books.speaker_features import is_vocative
from compsem.discourse.coreference.clustering.person_names import PersonName
from compsem.discourse.coreference.mentions.lexicon import Lexicon

_MIN_PERSON_PROBABILITY = 0.5
_MIN_RECURRING_PROBABILITY = 0.4  # a missing character is the worse error
_MIN_SUPPORTED_PROBABILITY = 0.25
_MIN_AGENT_PROBABILITY = 0.05
_MIN_RECURRING_COUNT = 3
_PERSONAL_TITLES = ("mr", "mrs", "miss")
_MIN_EVIDENCE_COUNT = 2  # occurrences in one kind of context
_MIN_ADDRESS_COUNT = 5
# These are fractions of a name's occurrences.
_MIN_AGENT_FRACTION = 0.05
_MIN_LOCATIVE_FRACTION = 0.2
_MIN_ARTICLE_FRACTION = 0.6
_MIN_ADDRESS_FRACTION = 0.7
_MIN_SINGULAR_RATIO = 5  # of the occurrences of a titled name to those of its plural
# Interjections, oaths and dialect words, which the tagger often takes for names.
_EXCLAMATIONS = frozenset(
    re.findall(
        r"\w+",
        """adieu ah aha ahem ahoy alas almighty amen aw ay aye bah begorra behold blimey bravo canna dat dem dey dinna
        dost dunno dunnot ee egad eh er farewell faugh fie gad gee gimme god goodness gosh gracious gwine ha hah hallo
        halloa hark hast heaven heavens hello hey hm hmm ho hoo hullo humph hurrah hush jove lawks lemme lo lor marry
        mebbe naw nay nonsense nope nowt o och oh oho oi okay pho pooh pray prithee providence pshaw sh shh summat tha
        thar thee thou tis tut twas twere twill ugh wal weel whar whoa wot wow yah ye yea yep yer yes yez yo yon yow yuh
        zounds""",
    )
)


def _is_regular(count: int, spans: Sequence[NameSpan], min_fraction: float) -> bool:
    return count >= max(_MIN_EVIDENCE_COUNT, min_fraction * len(spans))


class _NameSelector:
    """Decides about the names of one document. Each method takes all occurrences of one name."""

    def __init__(
        self, tokens: TokenTable, spans: Sequence[NameSpan], layout: QuotationLayout, lexicon: Lexicon
    ) -> None:
        self._tokens = tokens
        self._layout = layout
        self._lexicon = lexicon
        self._name_counts = Counter(span.name for span in spans)
        self._word_counts = Counter(word for span in spans for word in span.name.words)

    def _is_quoted(self, span: NameSpan) -> bool:
        return self._layout.quotation_indices[span.first] != NARRATION

    def _is_plural(self, spans: Sequence[NameSpan]) -> bool:
        """Test for a plural, as in "the Miss Dales" and "two Annes"."""
        title, words = spans[0].name
        singulars = [words[-1].removesuffix(ending) for ending in ("s", "es") if words[-1].endswith(ending)]
        if not singulars:
            return False
        singular_count = sum(self._name_counts[PersonName(title, (*words[:-1], singular))] for singular in singulars)
        if title and singular_count >= _MIN_SINGULAR_RATIO * len(spans):
            return True
        plural_count = sum(
            has_article(self._tokens, span) or (self._tokens.tags[span.stop - 1] in ("NNPS", "NNS") and not title)
            for span in spans
            if not precedes_human_verb(self._tokens, span.first, span.stop)
        )
        return 2 * plural_count >= len(spans) and (singular_count > 0 or title in _PERSONAL_TITLES)

    def _is_thing(self, spans: Sequence[NameSpan]) -> bool:
        """Test whether a name is used like that of a location, a month or a ship."""
        locative_count = sum(is_locative(self._tokens, span) for span in spans)
        article_count = sum(has_article(self._tokens, span) for span in spans)
        is_location = _is_regular(locative_count, spans, _MIN_LOCATIVE_FRACTION)
        return is_location or _is_regular(article_count, spans, _MIN_ARTICLE_FRACTION)

    def _is_form_of_address(self, spans: Sequence[NameSpan]) -> bool:
        """Test for a word such as "Guvnor", which is no given name, and which only speakers use, to address others."""
        word = spans[0].name.words[-1]
        if len(spans) < _MIN_ADDRESS_COUNT or self._word_counts[word] > len(spans):
            return False
        if self._lexicon.has_given_name(spans[0].name.words[0]):
            return False
        vocative_count = sum(is_vocative(self._tokens, span.mention) for span in spans)
        return all(map(self._is_quoted, spans)) and _is_regular(vocative_count, spans, _MIN_ADDRESS_FRACTION)

    def _get_min_probability(self, spans: Sequence[NameSpan], tag_count: int) -> float:
        """Return the threshold of the classifier, which is lower the more often a name is used as only people's are."""
        tokens = self._tokens
        verb_count = sum(precedes_human_verb(tokens, span.first, span.stop) for span in spans)
        inner_spans = [span for span in spans if not is_capitalized_by_position(tokens, span.first)]
        if inner_spans and _is_regular(verb_count, spans, _MIN_AGENT_FRACTION):
            return _MIN_AGENT_PROBABILITY
        vocative_count = sum(self._is_quoted(span) and is_vocative(tokens, span.mention) for span in inner_spans)
        if verb_count or tag_count or _is_regular(vocative_count, spans, _MIN_ADDRESS_FRACTION):
            return _MIN_SUPPORTED_PROBABILITY
        return _MIN_RECURRING_PROBABILITY if len(spans) >= _MIN_RECURRING_COUNT else _MIN_PERSON_PROBABILITY

    def is_person(self, spans: Sequence[NameSpan], probability: float) -> bool:
        name = spans[0].name
        tag_count = sum(is_speech_tag(self._tokens, span, self._layout) for span in spans)
        if _is_regular(tag_count, spans, _MIN_AGENT_FRACTION):
            return True
        if not tag_count:
            if self._is_plural(spans) or (name.title in ("", "lord") and _EXCLAMATIONS.issuperset(name.words)):
                return False
            if not name.title and (self._is_thing(spans) or self._is_form_of_address(spans)):
                return False
        return name.title in _PERSONAL_TITLES or probability > self._get_min_probability(spans, tag_count)


def select_person_names(
    tokens: TokenTable,
    spans: Sequence[NameSpan],
    probabilities: Sequence[float],
    layout: QuotationLayout,
    lexicon: Lexicon,
) -> list[NameSpan]:
    """Select the names of people. The occurrences of one name are decided together.

    Args:
        tokens: The parsed document.
        spans: Its candidate names.
        probabilities: The name classifier's probability for each of `spans`.
        layout: Its quotations.
        lexicon: Given names.

    Returns:
        The selected names in text order. A declared name is always selected.
    """
    indices_by_name: dict[PersonName, list[int]] = defaultdict(list)
    for index, span in enumerate(spans):
        indices_by_name[span.name].append(index)
    selector = _NameSelector(tokens, spans, layout, lexicon)
    person_names = {
        name
        for name, indices in indices_by_name.items()
        if selector.is_person([spans[index] for index in indices], fmean(probabilities[index] for index in indices))
    }
    return [span for span in spans if span.mention.declared_name or span.name in person_names]
