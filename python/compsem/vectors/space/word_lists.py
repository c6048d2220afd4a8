"""`WordListQueries`: the methods of a space that take lists of words, and its display as a table."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from compsem.corpus.tokenizer import check_word_list
from compsem.display.tables import render_table
from compsem.numerics.arrays import Float32Array
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.validation import import_optional
from compsem.vectors.space.axis import Axis, build_axis
from compsem.vectors.space.dictionary import expand_dictionary
from compsem.vectors.space.keyed_vectors import KeyedVectors, Ranking

_PREVIEW_WORDS = 8
_PREVIEW_DIMENSIONS = 6


class WordListQueries(KeyedVectors):
    """The queries on lists of words, on which `Space` builds."""

    def compute_similarity_matrix(
        self, row_words: Iterable[str], column_words: Iterable[str] | None = None
    ) -> Float32Array:
        """Compute the cosine of each word of one list with each word of another.

        Args:
            row_words: Words of the vocabulary.
            column_words: More words. By default `row_words`.

        Returns:
            An array of shape `(len(row_words), len(column_words))`.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
            DataError: If a word's vector is zero.

        Examples:
            >>> import compsem as cs
            >>> space = cs.Space(["oak", "elm", "cod"], [[1, 0], [2, 0], [0, 1]])
            >>> space.compute_similarity_matrix(["oak"], ["elm", "cod"])
            array([[1., 0.]], dtype=float32)
        """
        rows = self._get_nonzero_indices(check_word_list("row_words", row_words))
        columns = rows
        if column_words is not None:
            columns = self._get_nonzero_indices(check_word_list("column_words", column_words))
        return self.index.compute_cosine_matrix(rows, columns)

    def build_axis(self, positive_words: Iterable[str], negative_words: Iterable[str], *, paired: bool = False) -> Axis:
        """Build a semantic axis: the mean unit vector of one pole minus that of the other (Kozlowski et al. 2019).

        Args:
            positive_words: The words of the pole with positive scores. Unknown words are ignored, with a warning.
            negative_words: The words of the opposite pole.
            paired: Whether the lists are antonym pairs. A pair with an unknown word is then ignored as a whole.

        Returns:
            The axis, which scores words and texts.

        Raises:
            DataError: If a pole has no known word, or both poles have the same mean.
            UsageError: If a pole is not a list of words, or `paired` lists differ in length.

        Examples:
            >>> import compsem as cs
            >>> space = cs.Space(["hot", "cold", "fire"], [[1, 0], [-1, 0], [3, 4]])
            >>> space.build_axis(["hot"], ["cold"]).score_words(["fire", "cold"])
            array([ 0.6, -1. ], dtype=float32)
        """
        return build_axis(self, positive_words, negative_words, paired=paired)

    def expand_dictionary(
        self, seed_words: Iterable[str], k: int = 50, *, exclude: Iterable[str] = (), top: int | None = None
    ) -> Ranking:
        """Find candidates for a dictionary: the words nearest to the mean unit vector of its seed words.

        Args:
            seed_words: The words of the dictionary so far. Unknown words are ignored, with a warning.
            k: Maximum number of candidates. The seed words are not among them.
            exclude: Further words to omit, such as rejected candidates.
            top: Search only the first `top` vocabulary entries. `None` searches all entries.

        Returns:
            A list of `(word, cosine)` pairs, nearest first.

        Raises:
            DataError: If no seed word is in the vocabulary.
        """
        return expand_dictionary(self, seed_words, k, exclude=exclude, top=top)

    def to_frame(self, words: Iterable[str] | None = None) -> Any:
        """Copy vectors to a data frame, whose index holds the words.

        Args:
            words: The words to include. By default all.

        Returns:
            A `pandas.DataFrame` of float32 values. The columns of a sparse space are named by their contexts.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
            MemoryBudgetError: If the dense table of a sparse space does not fit in memory.
            MissingExtraError: If pandas is not installed.
        """
        pandas = import_optional("pandas", None, "A data frame")
        rows = np.arange(len(self))
        if words is not None:
            rows = np.array(list(map(self.vocab.index, check_word_list("words", words))), np.int64)
        table_bytes = len(rows) * self.dim * np.dtype(np.float32).itemsize
        ResourceLimits.from_arguments().require_memory(table_bytes, "The data frame", "select fewer words (words=)")
        index = pandas.Index([self.vocab[row] for row in rows.tolist()], name="word")
        return pandas.DataFrame(self.index.get_rows(rows), index, self._get_dimension_names(self.dim), copy=False)

    def _get_dimension_names(self, count: int) -> list[Any]:
        """Name the first `count` dimensions."""
        return list(range(count))

    def _repr_html_(self) -> str:
        row_count = min(len(self), _PREVIEW_WORDS)
        column_count = min(self.dim, _PREVIEW_DIMENSIONS)
        values = self.index.get_rows(range(row_count))[:, :column_count].tolist()
        rows = [[self.vocab[row], *values[row]] for row in range(row_count)]
        return render_table(repr(self).strip("<>"), ["word", *self._get_dimension_names(column_count)], rows)
