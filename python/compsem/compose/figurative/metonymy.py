"""Logical metonymy: the verbs that a phrase implies (Lapata and Lascarides 2003)."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from compsem.errors import DataError, UsageError
from compsem.runtime.validation import check_integer
from compsem.vectors.cooccurrence.counts import Counts

_NOUN_ROLES = {"nsubj-1": "subject", "obj-1": "object", "nsubj:pass-1": "object"}
_MIN_RELIABLE_COUNT = 2  # a relation that occurs once is often a parser error


class Implied(NamedTuple):
    """One interpretation of a metonymic phrase.

    Attributes:
        verb: The implied verb.
        role: The noun's role: a plane that flies is the `"subject"`, and a book that is read is the `"object"`.
        probability: The score, normalized over all interpretations.
    """

    verb: str
    role: str
    probability: float


def implied_verbs(counts: Counts, word: str, noun: str, k: int = 10) -> list[Implied]:
    """Find the most probable verbs implied by an English phrase such as "fast plane" or "begin book".

    A verb v scores f(v, word) f(v, noun) / f(v), where `word` modifies v as an adverb or takes it as a complement.

    Args:
        counts: Dependency counts of lemmas, with inverse relations.
        word: The adjective or verb.
        noun: The noun.
        k: The maximum number of interpretations.

    Returns:
        The interpretations, the most probable first.

    Raises:
        UsageError: If `counts` are not such counts.
        UnknownWordError: If `word` or `noun` is not in the vocabulary.
        DataError: If no verb occurs with both.
    """
    if not isinstance(counts, Counts) or counts.kind != "dependency" or not counts.settings["context"]["inverse"]:
        raise UsageError("counts must be the result of count(Corpus(parsed, lemmas=True), Dependency()).")
    word_counts = _count_verbs_with_word(counts, word)
    noun_counts: Counter[tuple[str, str]] = Counter()
    for verb, relation, count in _iterate_relations(counts, noun):
        if relation in _NOUN_ROLES and word_counts[verb] and verb in counts.rows:
            noun_counts[verb, _NOUN_ROLES[relation]] += count
    if not noun_counts:
        raise DataError(f"No verb occurs with both {word!r} and {noun!r} in these counts. Use a larger corpus.")

    reliable_counts = {
        (verb, role): count
        for (verb, role), count in noun_counts.items()
        if min(count, word_counts[verb]) >= _MIN_RELIABLE_COUNT
    }
    scores = {
        (verb, role): count * word_counts[verb] / counts.rows.frequency(verb)
        for (verb, role), count in (reliable_counts or noun_counts).items()
    }
    total_score = sum(scores.values())
    ranked = sorted(scores, key=lambda key: (-scores[key], key))[: check_integer("k", k)]
    return [Implied(verb, role, scores[verb, role] / total_score) for verb, role in ranked]


def _count_verbs_with_word(counts: Counts, word: str) -> Counter[str]:
    """Count the verbs that `word` modifies as an adverb, or takes as a complement."""
    normalized = counts.rows.tokenizer.normalize(word)
    forms = [form for form in _derive_adverbs(normalized) if form in counts.rows] or [word]
    verb_counts: Counter[str] = Counter()
    for form in forms:
        for verb, relation, count in _iterate_relations(counts, form):
            if relation == "advmod-1" or (relation == "xcomp" and form == normalized):
                verb_counts[verb] += count
    return verb_counts


def _iterate_relations(counts: Counts, word: str) -> Iterator[tuple[str, str, int]]:
    """Yield the other word, the relation and the count of each dependency context of `word`."""
    columns, values = counts.block_matrix.get_row(counts.rows.index(word))
    for column, count in zip(columns.tolist(), values.tolist(), strict=True):
        other_word, _, relation = counts.columns[column].rpartition("/")
        yield other_word, relation, count


def _derive_adverbs(adjective: str) -> set[str]:
    """List the candidate adverb spellings of an adjective, including the adjective itself."""
    forms = {
        adjective,
        adjective + "ly",
        adjective + "ally",
        adjective.removesuffix("e") + "y",
        adjective.removesuffix("y") + "ily",
    }
    if adjective == "good":
        forms.add("well")
    return forms
