"""The defaults of `build` and `skipgram` that depend on the size of the corpus.

A small corpus supports fewer dimensions, cannot spare the tokens that subsampling drops, and needs more epochs to
make as many updates. The values were chosen on the development part of MEN; see docs/reference/methods.md.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class SizeDefaults:
    """The defaults for corpora of at least `min_tokens` tokens.

    Attributes:
        min_tokens: The size from which these values apply.
        dim: Number of dimensions of word vectors.
        subsample: The subsampling threshold.
        epochs: Number of epochs of skip-gram that starts from random vectors.
    """

    min_tokens: int
    dim: int
    subsample: float
    epochs: int


LARGE_CORPUS_DEFAULTS = SizeDefaults(min_tokens=5_000_000, dim=300, subsample=1e-4, epochs=5)
_DEFAULTS_BY_SIZE = (
    LARGE_CORPUS_DEFAULTS,
    SizeDefaults(min_tokens=1_500_000, dim=300, subsample=1e-4, epochs=15),
    SizeDefaults(min_tokens=300_000, dim=100, subsample=3e-4, epochs=30),
    SizeDefaults(min_tokens=0, dim=50, subsample=1e-3, epochs=50),
)


def get_size_defaults(token_count: int) -> SizeDefaults:
    """Return the defaults for a corpus of `token_count` tokens."""
    return next(defaults for defaults in _DEFAULTS_BY_SIZE if token_count >= defaults.min_tokens)


def choose_svd_dim(token_count: int, shape: tuple[int, int], *, by_document: bool) -> int:
    """Choose the default number of dimensions for reducing a matrix of `shape`, which is at most its rank.

    Args:
        token_count: Number of tokens that were read, or 0 if that is unknown.
        shape: Number of words and number of contexts.
        by_document: Whether the contexts are documents. LSA's default does not depend on `token_count`.
    """
    defaults = LARGE_CORPUS_DEFAULTS if by_document or token_count == 0 else get_size_defaults(token_count)
    return min(defaults.dim, *shape)
