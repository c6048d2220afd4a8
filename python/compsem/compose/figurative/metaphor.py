"""Literal and metaphorical senses of adjectives as separate functions (Gutiérrez et al. 2016)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self, override

import numpy as np

from compsem.compose.figurative.labels import Labels, check_labels
from compsem.compose.models.lexical_function import LexicalFunction
from compsem.compose.models.model import MIN_EXAMPLES, Model
from compsem.compose.models.operands import LazyRows, Vectors, compute_row_cosines
from compsem.compose.models.regression import fit_affine_map
from compsem.compose.models.state import PhraseModelState
from compsem.compose.phrases.observed_vectors import ObservedVectors, check_observed
from compsem.compose.phrases.parsing import Phrase, join_phrase, split_phrase
from compsem.corpus.tokenizer import check_word_list
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float32Array
from compsem.numerics.norms import normalize_rows
from compsem.numerics.ridge import append_bias_column
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.validation import check_integer
from compsem.vectors.space.space import Ranking, Space


@dataclass(frozen=True, eq=False)
class _MetaphorsState(PhraseModelState):
    unobserved_count: int  # labeled phrases without an observed vector
    mapping: Float32Array  # from literal to metaphorical vectors, of shape (dim + 1, dim) with the bias last


class Metaphors(Model):
    """Composition of an adjective's metaphorical sense with a noun. `literal` composes its literal sense.

    An adjective without metaphorical examples gets `mapping` applied to its literal function.

    Args:
        space: Dense word vectors of at most 2,000 dimensions.
        normalize: Whether each word vector and observed vector is scaled to unit norm first.

    Raises:
        UsageError: If `space` is sparse or has too many dimensions.
    """

    name = "metaphors"
    _state_class = _MetaphorsState
    _state: _MetaphorsState | None
    _submodels: Mapping[str, LexicalFunction]

    def __init__(self, space: Space, *, normalize: bool = True) -> None:
        super().__init__(space, normalize)
        self._require_dense_space()

    @property
    @override
    def arity(self) -> int:
        return 2

    @property
    def literal(self) -> LexicalFunction:
        """The model of the adjectives' literal senses."""
        self._require_fitted(self._state)
        return self._submodels["literal"]

    @property
    def mapping(self) -> Float32Array:
        """The matrix C, of shape `(dim, dim)`, for which a metaphorical function is about C times the literal one."""
        return self._require_fitted(self._state).mapping[:-1].T

    def fit(self, observed: ObservedVectors, labels: Labels = (), *, threads: int | None = None) -> Self:
        """Learn both senses and the mapping from the labeled phrases that were observed.

        Args:
            observed: Adjective-noun phrases with their vectors.
            labels: A dict from phrase to whether it is metaphorical.
            threads: The number of threads. `None` uses every available core.

        Returns:
            The model itself.

        Raises:
            DataError: If either label has fewer than 10 observed phrases.
        """
        phrases = check_observed(observed, self.space)
        labels = check_labels(labels)
        literal_vectors = _select_labeled_vectors(phrases, labels, is_metaphorical=False)
        metaphorical_vectors = _select_labeled_vectors(phrases, labels, is_metaphorical=True)
        literal = LexicalFunction(self.space, normalize=self.normalize).fit(literal_vectors, threads=threads)
        metaphorical = LexicalFunction(self.space, normalize=self.normalize).fit(metaphorical_vectors, threads=threads)

        examples = self._build_examples(metaphorical_vectors, 2)
        literal_readings = literal.combine(ExecutionContext(1), examples.operands)
        inputs = LazyRows.from_vectors(examples.operands[0].word_ids, literal_readings, normalize=False)
        mapping, _ = fit_affine_map([inputs], examples.targets)

        example_count = len(literal_vectors) + len(metaphorical_vectors)
        self._submodels = {"literal": literal, "metaphorical": metaphorical}
        self._state = _MetaphorsState("adjective_noun", example_count, len(labels) - example_count, mapping)
        return self

    @override
    def combine(self, execution: ExecutionContext, operands: list[LazyRows]) -> Vectors:
        state = self._require_fitted(self._state)
        metaphorical = self._submodels["metaphorical"]
        mapped_vectors = append_bias_column(self.literal.combine(execution, operands)) @ state.mapping
        has_function = np.isin(operands[0].word_ids, metaphorical.function_ids)
        return np.where(has_function[:, None], metaphorical.combine(execution, operands), mapped_vectors)

    def identify(self, observed: ObservedVectors) -> dict[str, float]:
        """Score observed phrases as metaphorical or literal.

        Args:
            observed: Adjective-noun phrases with their vectors.

        Returns:
            For each phrase, its cosine with the metaphorical reading minus its cosine with the literal reading. A
            positive score indicates a metaphor.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
        """
        phrases = check_observed(observed, self.space)
        metaphorical_cosines = compute_row_cosines(self.compose_batch(phrases.words), phrases.vectors)
        literal_cosines = compute_row_cosines(self.literal.compose_batch(phrases.words), phrases.vectors)
        return dict(zip(phrases.words, (metaphorical_cosines - literal_cosines).tolist(), strict=True))

    def paraphrases(
        self, phrase: Phrase, k: int = 10, *, adjectives: Iterable[str] | None = None, model: Model | None = None
    ) -> Ranking:
        """Find the phrases of another adjective and the same noun that are nearest to the metaphorical reading.

        `neighbors` gives single-word paraphrases.

        Args:
            phrase: An adjective and a noun.
            k: The maximum number of paraphrases.
            adjectives: The candidates. By default those for which `model` has functions.
            model: The model that composes the candidates. By default `literal`.

        Returns:
            `(phrase, cosine)` pairs, the nearest first.

        Raises:
            UsageError: If `phrase` does not have two words, or `model` has no functions and `adjectives` is `None`.
            UnknownWordError: If a word is not in the vocabulary.
        """
        vector = self.compose(phrase)
        model = model or self.literal
        model.require_space(self.space)
        vocab = self.space.vocab
        words = [vocab[vocab.index(word)] for word in split_phrase(phrase, self.space)]
        if len(words) != 2:
            raise UsageError(f"phrase must be an adjective and a noun, not {join_phrase(phrase)!r:.60}.")
        adjective, noun = words
        if adjectives is not None:
            adjectives = check_word_list("adjectives", adjectives)
        elif isinstance(model, LexicalFunction):
            adjectives = model.functions
        else:
            raise UsageError(f"The {model.name} model has no adjective functions. List the candidates in adjectives.")
        candidates = [(word, noun) for word in dict.fromkeys(adjectives) if word != adjective]
        scores = normalize_rows(model.compose_batch(candidates)) @ normalize_rows(vector[None])[0]
        best_indices = np.argsort(-scores, kind="stable")[: check_integer("k", k)]
        return [(" ".join(candidates[index]), float(scores[index])) for index in best_indices]


def _select_labeled_vectors(
    observed: Space, labels: list[tuple[Any, bool]], *, is_metaphorical: bool
) -> dict[str, Float32Array]:
    names = [join_phrase(phrase) for phrase, label in labels if label == is_metaphorical]
    vectors = {name: observed[name] for name in names if name in observed}
    if len(vectors) < MIN_EXAMPLES:
        sense = "metaphorical" if is_metaphorical else "literal"
        raise DataError(
            f"Only {len(vectors)} observed phrases are labeled {sense}, and {MIN_EXAMPLES} are needed. "
            "Use more labels or a larger corpus."
        )
    return vectors
