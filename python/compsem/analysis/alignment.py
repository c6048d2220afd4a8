"""Alignment of separately built spaces by a rotation."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from compsem.corpus.tokenizer import check_word_list
from compsem.corpus.vocab import UNKNOWN_ID
from compsem.display.tables import TabularResult
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.numerics.norms import compute_row_dots
from compsem.runtime.threads import limit_blas_threads
from compsem.vectors.provenance import Provenance
from compsem.vectors.space.projection import Projection
from compsem.vectors.space.space import Space

_ROW_BATCH_SIZE = 2048  # the vectors of one batch stay in the CPU cache


@dataclass(frozen=True, repr=False, eq=False)
class Alignment(TabularResult):
    """The result of `align`.

    Attributes:
        space: The second space, in the coordinates of the first.
        rotation: An orthogonal matrix of shape `(dim, dim)`, applied as `vectors @ rotation`.
        cosines: The cosine between the two vectors of each shared word, in ascending order.
        unshared: The words that have a vector only in the first space, and those that have one only in the second.
        anchors: The number of words on which the rotation was fitted.
    """

    space: Space
    rotation: Float32Array
    cosines: dict[str, float]
    unshared: tuple[list[str], list[str]]
    anchors: int

    def __repr__(self) -> str:
        return f"<Alignment of {len(self.cosines):,} shared words on {self.anchors:,} anchors>"

    def rows(self) -> list[dict[str, Any]]:
        """Return a row with `word` and `cosine` for each shared word."""
        return [{"word": word, "cosine": cosine} for word, cosine in self.cosines.items()]


def align(first: Space, second: Space, anchors: Iterable[str] | None = None) -> Alignment:
    """Rotate `second` onto `first` by orthogonal Procrustes on unit vectors (Schönemann 1966; Hamilton et al. 2016).

    The cosines have no intervals, and are biased downward for rare words. `compare` avoids both problems, but needs
    the corpora.

    Args:
        first: The dense space whose coordinates are kept.
        second: A dense space of the same dimension.
        anchors: Words assumed to mean the same in both spaces. By default, all shared words.

    Returns:
        The rotated space, and the cosine of each shared word with itself.

    Raises:
        UsageError: If an argument is not a dense space.
        UnknownWordError: If an anchor is not in the vocabulary of `first`.
        DataError: If the dimensions differ, an anchor lacks a vector, or there are fewer anchors than dimensions.

    Examples:
        >>> import compsem as cs
        >>> first = cs.Space(["oak", "elm"], [[1.0, 0.0], [0.0, 1.0]])
        >>> second = cs.Space(["oak", "elm"], [[0.0, 1.0], [-1.0, 0.0]])
        >>> round(cs.align(first, second).cosines["oak"], 3)
        1.0
    """
    if not all(isinstance(space, Space) and not space.is_sparse for space in (first, second)):
        raise UsageError("align takes two dense spaces. Reduce a sparse one with svd(300).")
    if first.dim != second.dim:
        raise DataError(f"The spaces have {first.dim} and {second.dim} dimensions, which must be equal.")

    first_rows, second_rows = _match_rows(first, second)
    anchor_indices = np.arange(len(first_rows)) if anchors is None else _find_anchors(first, first_rows, anchors)
    if len(anchor_indices) < first.dim:
        raise DataError(
            f"{len(anchor_indices)} shared words or anchors cannot determine a rotation in {first.dim} dimensions. "
            f"Provide at least {first.dim}."
        )
    rotation = _fit_rotation(first, second, first_rows[anchor_indices], second_rows[anchor_indices])
    rotated_vectors = second.vectors @ rotation

    dot_products = [
        compute_row_dots(first.vectors[first_rows[batch]], rotated_vectors[second_rows[batch]])
        for batch in _split_batches(len(first_rows))
    ]
    cosines = np.concatenate(dot_products) / first.index.norms[first_rows] / second.index.norms[second_rows]
    cosines = cosines.clip(-1, 1)
    order = np.argsort(cosines, kind="stable")
    return Alignment(
        space=Space.from_components(second.vocab, rotated_vectors, Projection(), Provenance()),
        rotation=rotation,
        cosines=dict(zip(_get_words(first, first_rows[order]), cosines[order].tolist(), strict=True)),
        unshared=(_list_unshared_words(first, first_rows), _list_unshared_words(second, second_rows)),
        anchors=len(anchor_indices),
    )


def _match_rows(first: Space, second: Space) -> tuple[IndexArray, IndexArray]:
    """Return the rows in each space of the words that have a nonzero vector in both, in the order of `first`."""
    rows_in_second = second.vocab.find_indices(first.vocab.lexicon).astype(np.int64)
    is_shared = (first.index.norms > 0) & (rows_in_second != UNKNOWN_ID)
    is_shared &= second.index.norms.take(rows_in_second, mode="clip") > 0
    first_rows = np.flatnonzero(is_shared)
    return first_rows, rows_in_second[first_rows]


def _find_anchors(first: Space, shared_rows: IndexArray, anchors: Iterable[str]) -> IndexArray:
    """Return the indices of `anchors` within `shared_rows`, which are sorted rows of `first`."""
    anchor_rows = np.unique([first.vocab.index(word) for word in check_word_list("anchors", anchors)]).astype(np.int64)
    missing_rows = np.setdiff1d(anchor_rows, shared_rows).tolist()
    if missing_rows:
        raise DataError(f"The anchor {first.vocab[missing_rows[0]]!r} has no vector in one of the spaces. Remove it.")
    return shared_rows.searchsorted(anchor_rows)


def _fit_rotation(first: Space, second: Space, first_rows: IndexArray, second_rows: IndexArray) -> Float32Array:
    cross_covariance = np.zeros((first.dim, first.dim))
    for batch in _split_batches(len(first_rows)):
        cross_covariance += second.index.get_unit_rows(second_rows[batch]).T @ first.index.get_unit_rows(
            first_rows[batch]
        )
    with limit_blas_threads(1):
        left_vectors, _, right_vectors = np.linalg.svd(cross_covariance)
    return np.asarray(left_vectors @ right_vectors, np.float32)


def _split_batches(row_count: int) -> list[IndexArray]:
    return np.array_split(np.arange(row_count), 1 + row_count // _ROW_BATCH_SIZE)


def _list_unshared_words(space: Space, shared_rows: IndexArray) -> list[str]:
    is_unshared = space.index.norms > 0
    is_unshared[shared_rows] = False
    return _get_words(space, np.flatnonzero(is_unshared))


def _get_words(space: Space, rows: IndexArray) -> list[str]:
    return list(map(space.words.__getitem__, rows.tolist()))
