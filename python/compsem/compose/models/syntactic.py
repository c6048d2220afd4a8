"""Sentence composition: one rule per dependency relation, applied up a parse (after Paperno et al. 2014)."""

import copy
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, override

import numpy as np
from numpy.typing import ArrayLike

from compsem.compose.models.dependency_rules import (
    ARGUMENT_KINDS,
    MODIFIER_KINDS,
    UNIVERSAL_RELATIONS,
    Operation,
    RuleKey,
    schedule_steps,
    select_rule,
    strip_subtype,
)
from compsem.compose.models.lexical_function import LexicalFunction
from compsem.compose.models.model import MIN_EXAMPLES, Model
from compsem.compose.models.operands import LazyRows, Vectors, sum_operands
from compsem.compose.models.state import FittedState
from compsem.compose.phrases.observed_vectors import observe_kinds
from compsem.compose.phrases.parsing import KINDS, find_usable_word
from compsem.errors import DataError, StrPath, UsageError
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.numerics.norms import normalize_rows
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.validation import check_integer
from compsem.syntax.document import Document, Sentence, Word
from compsem.syntax.parsing import parse
from compsem.vectors.space.search import NO_INDEX
from compsem.vectors.space.space import Space

log = logging.getLogger("compsem")

Rule = Callable[[Float32Array, Float32Array, Word, Word], ArrayLike]  # head vector, dependent vector, head, dependent

type _SentenceBatch = list[tuple[int, Sentence]]  # each sentence with the index of its phrase

_FUNCTION_KINDS = list(dict.fromkeys([*MODIFIER_KINDS.values(), *ARGUMENT_KINDS.values()]))
_BATCH_WORD_COUNT = 1 << 16


@dataclass(frozen=True, eq=False)
class _SyntacticState(FittedState):
    example_count: int


class _NodeTable(NamedTuple):
    """The words of a batch of sentences. `vectors` is updated in place as each head takes its dependents."""

    words: list[Word]
    word_ids: IndexArray  # `NO_INDEX` for a word without a vector
    vectors: Float32Array


class Syntactic(Model):
    """The practical lexical function model, over a dependency parse.

    Adjectives, noun modifiers, adverbs, determiners, prepositions and conjunctions are lexical functions of their
    head. A verb v with subject s and object o gives v + S_v s + O_v o. Auxiliaries, copulas, complementizers
    and pleonastic *it* add nothing, and any other dependent is added.

    A string is parsed, a `Document` or `Sentence` is used as it is, and three separate words are a subject, a verb
    and an object.

    Args:
        space: Dense word vectors of at most 2,000 dimensions.
        normalize: Whether each operand is scaled to unit norm first.

    Raises:
        UsageError: If `space` is sparse or has too many dimensions.
    """

    name = "sentences"
    _state_class = _SyntacticState
    _submodels: Mapping[str, LexicalFunction]  # by phrase type

    def __init__(self, space: Space, *, normalize: bool = True) -> None:
        super().__init__(space, normalize)
        self._require_dense_space()
        self._custom_rules: dict[str, Rule] = {}

    @property
    @override
    def arity(self) -> int:
        return 3

    def fit(
        self,
        observed: Any,
        *,
        min_count: int = 5,
        max_size: int = 100_000,
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> Self:
        """Learn the lexical functions of each phrase type. The words of a type with too few phrases are added.

        Args:
            observed: A parsed corpus or its paths, or a dict from phrase type to observed phrases.
            min_count: Learn from the phrases that occur at least this often in the corpus.
            max_size: The maximum number of phrases per type.
            threads: The number of threads. `None` uses every available core.
            memory: The memory budget, in bytes or as a size such as `"4GB"`.

        Returns:
            The model itself.

        Raises:
            DataError: If no type has 10 phrases.
            UsageError: If `observed` is a `Space`, or the corpus is not parsed.
        """
        if isinstance(observed, Space):
            raise UsageError("The sentences model learns many kinds of phrase, so fit takes the parsed corpus itself.")
        if not isinstance(observed, Mapping):
            min_count = check_integer("min_count", min_count)
            max_size = check_integer("max_size", max_size)
            limits = ResourceLimits.from_arguments(threads, memory)
            observed = observe_kinds(observed, self.space, _FUNCTION_KINDS, min_count, max_size, limits)
        kinds = [kind for kind in _FUNCTION_KINDS if len(observed.get(kind, ())) >= MIN_EXAMPLES]
        if not kinds:
            raise DataError(
                f"No kind of phrase has {MIN_EXAMPLES} examples. Lower min_count (--min-count), or use a larger corpus."
            )
        if rare_kinds := [kind for kind in _FUNCTION_KINDS if kind not in kinds]:
            log.warning("There are too few phrases of %s, so their words are added.", ", ".join(rare_kinds))
        submodels = {}
        for kind in kinds:
            submodel = LexicalFunction(self.space, function=KINDS[kind].function_index, normalize=self.normalize)
            submodels[kind] = submodel.fit(observed[kind], threads=threads)
        self._submodels = submodels
        self._state = _SyntacticState(sum(len(observed[kind]) for kind in kinds))
        return self

    def with_rules(self, rules: Mapping[str, Rule]) -> Self:
        """Copy the model, with custom rules for some relations.

        Args:
            rules: For each Universal Dependencies relation, a function `rule(head_vector, dependent_vector, head,
                dependent)` that returns the head's new vector, of shape `(dim,)`.

        Returns:
            The copy, which cannot be saved.

        Raises:
            UsageError: If `rules` is not a mapping to functions.
        """
        if not isinstance(rules, Mapping) or not all(map(callable, rules.values())):
            raise UsageError(f"rules must be a dict from a relation, such as 'amod', to a function, not {rules!r:.60}.")
        for relation in rules:
            if strip_subtype(str(relation)) not in UNIVERSAL_RELATIONS:
                log.warning(
                    "%r is not a Universal Dependencies relation, such as 'amod', so its rule may never apply.",
                    relation,
                )
        model = copy.copy(self)
        model._custom_rules = {**self._custom_rules, **rules}
        return model

    def save(self, path: StrPath) -> None:
        """Write one file for `compsem.load`, which contains the word vectors too.

        Args:
            path: The output file.

        Raises:
            UsageError: If the model has custom rules.
        """
        if self._custom_rules:
            raise UsageError("Rules are code, which is never saved. Save the model without them, and add them again.")
        super().save(path)

    @override
    def select_for_kind(self, kind: str) -> Model | None:
        self._require_fitted(self._state)
        return self if kind == "subject_verb_object" else self._submodels.get(kind)

    @override
    def combine(self, execution: ExecutionContext, operands: list[LazyRows]) -> Vectors:
        self._require_fitted(self._state)
        subjects, verbs, objects = operands
        subject_terms = self._compute_argument_term("subject_verb", verbs.word_ids, subjects)
        object_terms = self._compute_argument_term("verb_object", verbs.word_ids, objects)
        return verbs.to_vectors() + subject_terms + object_terms

    @override
    def _compose_phrases(
        self, execution: ExecutionContext, phrases: list[Any], strict: bool
    ) -> tuple[Vectors, list[str]]:
        self._require_fitted(self._state)
        vectors = np.zeros((len(phrases), self.space.dim), np.float32)
        unparsed = [index for index, phrase in enumerate(phrases) if not isinstance(phrase, str | Document | Sentence)]
        word_lists = [phrases[index] for index in unparsed]
        word_list_vectors, missing_words = super()._compose_phrases(execution, word_lists, strict)
        vectors[unparsed] = word_list_vectors
        for batch in _batch_sentences(_parse_phrases(phrases)):
            missing_words += self._compose_sentences(execution, batch, vectors)
            execution.progress.advance(len({phrase_index for phrase_index, _ in batch}))
        if strict and missing_words:
            if not vectors.any(axis=1).all():
                self.space.vocab.index(missing_words[0])  # raises an error with near spellings
            log.warning("Words without a vector were left out: %d, such as %r.", len(missing_words), missing_words[0])
        return vectors, list(dict.fromkeys(missing_words))

    def _compose_sentences(self, execution: ExecutionContext, batch: _SentenceBatch, output: Float32Array) -> list[str]:
        """Add each sentence's vector to its phrase's row of `output`, and return the words without a vector."""
        words: list[Word] = []
        roots = []
        edges_by_round = defaultdict(list)
        for phrase_index, sentence in batch:
            offset = len(words)
            for step in schedule_steps(sentence, self._custom_rules):
                edges_by_round[step.level, step.rule].append((offset + step.head, offset + step.dependent))
            roots += [(phrase_index, offset + index) for index, word in enumerate(sentence) if word.head is None]
            words += sentence.words

        spellings = [self._spell_word(word) for word in words]
        ids_by_spelling = {spelling: find_usable_word(self.space, spelling) for spelling in set(spellings)}
        word_ids = np.array([ids_by_spelling[spelling] for spelling in spellings], np.int64)
        is_known = word_ids != NO_INDEX
        nodes = _NodeTable(words, word_ids, np.zeros((len(words), self.space.dim), np.float32))
        nodes.vectors[is_known] = LazyRows.from_words(self.space, word_ids[is_known], self.normalize).to_vectors()

        for level, rule in sorted(edges_by_round):
            edges = edges_by_round[level, rule]
            if rule.operation is Operation.CUSTOM:
                self._apply_custom_rule(rule.relation, edges, nodes)
            else:
                self._apply_built_in_rule(execution, rule, edges, nodes)
        phrase_indices, root_indices = np.array(roots).T
        np.add.at(output, phrase_indices, nodes.vectors[root_indices])
        return [
            spellings[index] for index in np.flatnonzero(~is_known) if select_rule(words[index], self._custom_rules)
        ]

    def _apply_custom_rule(self, relation: str, edges: list[tuple[int, int]], nodes: _NodeTable) -> None:
        rule = self._custom_rules[relation]
        vectors = nodes.vectors
        for head, dependent in edges:
            result = rule(vectors[head].copy(), vectors[dependent], nodes.words[head], nodes.words[dependent])
            if np.shape(result) != (self.space.dim,) or not np.isfinite(np.asarray(result)).all():
                raise UsageError(
                    f"The rule for {relation!r} must return {self.space.dim} finite numbers, not {result!r:.60}."
                )
            vectors[head] = result

    def _apply_built_in_rule(
        self, execution: ExecutionContext, rule: RuleKey, edges: list[tuple[int, int]], nodes: _NodeTable
    ) -> None:
        """Apply one rule to many edges. Where the function word is unknown or a vector is zero, add instead."""
        vectors = nodes.vectors
        heads, dependents = np.array(edges).T
        if rule.operation is Operation.ADD:
            has_function = np.zeros(len(edges), bool)
        else:
            function_words = dependents if rule.operation is Operation.MODIFIER else heads
            are_nonzero = vectors[heads].any(axis=1) & vectors[dependents].any(axis=1)
            has_function = are_nonzero & (nodes.word_ids[function_words] != NO_INDEX)
        addends = vectors[dependents[~has_function]]
        vectors[heads[~has_function]] += normalize_rows(addends) if self.normalize else addends
        if not has_function.any():
            return

        heads = heads[has_function]
        dependents = dependents[has_function]
        dependent_rows = LazyRows.from_vectors(nodes.word_ids[dependents], vectors[dependents], self.normalize)
        if rule.operation is Operation.MODIFIER:
            head_rows = LazyRows.from_vectors(nodes.word_ids[heads], vectors[heads], self.normalize)
            submodel = self._submodels.get(MODIFIER_KINDS[rule.relation])
            combine = sum_operands if submodel is None else submodel.combine
            vectors[heads] = combine(execution, [dependent_rows, head_rows])
        else:
            kind = ARGUMENT_KINDS[rule.relation]
            vectors[heads] += self._compute_argument_term(kind, nodes.word_ids[heads], dependent_rows)

    def _compute_argument_term(self, kind: str, verb_ids: IndexArray, argument: LazyRows) -> Float32Array:
        """Compute what an argument adds to its verb."""
        submodel = self._submodels.get(kind)
        vectors: Float32Array = (
            argument.to_vectors() if submodel is None else submodel.apply_matrices(verb_ids, argument)
        )
        return normalize_rows(vectors) if self.normalize else vectors

    def _spell_word(self, word: Word) -> str:
        """Spell a parsed word as the vocabulary does."""
        config = self.space.provenance.config
        spelling = word.lemma if config.lemmas and word.lemma != "_" else word.text
        return f"{spelling}/{word.pos}" if config.tags else spelling

    @override
    def _get_phrase_words(self, phrase: Any) -> list[str]:
        (sentences,) = _parse_phrases([phrase])
        if not sentences:
            return list(phrase)
        return [self._spell_word(word) for sentence in sentences for word in sentence]

    @override
    def _make_zero_vector_error(self, phrase: Any) -> DataError:
        return DataError(f"No word of {getattr(phrase, 'text', phrase)!r:.80} has a vector, so the phrase has none.")


def _parse_phrases(phrases: list[Any]) -> list[list[Sentence]]:
    """Return the sentences of each phrase. A sequence of words has none."""
    texts = [phrase for phrase in phrases if isinstance(phrase, str)]
    documents = iter(parse(texts) if texts else [])
    sentences_by_phrase = []
    for phrase in phrases:
        parsed = next(documents) if isinstance(phrase, str) else phrase
        if isinstance(parsed, Document):
            sentences_by_phrase.append(parsed.sentences)
        else:
            sentences_by_phrase.append([parsed] if isinstance(parsed, Sentence) else [])
    return sentences_by_phrase


def _batch_sentences(sentences_by_phrase: list[list[Sentence]]) -> Iterator[_SentenceBatch]:
    batch: _SentenceBatch = []
    word_count = 0
    for phrase_index, sentences in enumerate(sentences_by_phrase):
        for sentence in sentences:
            batch.append((phrase_index, sentence))
            word_count += len(sentence)
            if word_count >= _BATCH_WORD_COUNT:
                yield batch
                batch = []
                word_count = 0
    if batch:
        yield batch
