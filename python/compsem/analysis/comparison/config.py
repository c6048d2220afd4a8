"""The validated parameters of a comparison."""

from collections.abc import Iterable
from dataclasses import dataclass

from compsem.corpus.tokenizer import check_word_list
from compsem.errors import UsageError
from compsem.runtime.validation import check_float, check_integer

_MAX_PARAMETER_VALUE = 10**7
_DEFAULT_MIN_DOCUMENTS = 10


@dataclass(frozen=True, kw_only=True)
class ComparisonConfig:
    """The parameters of `compare` that determine its result. `compare` documents each of them.

    Raises:
        UsageError: If a parameter is out of range, or `permutations` is too small for any p-value to reach `alpha`.
    """

    min_count: int = 20
    max_size: int = 10_000
    dim: int = 64
    permutations: int = 999
    resamples: int = 200
    by: str | None = None
    cluster: str | None = None
    controls: tuple[str, ...] = ()
    words: tuple[str, ...] | None = None
    numerals: bool = False
    min_documents: int | None = None
    min_score: float | None = None
    window: int = 5
    alpha: float = 0.01
    seed: int = 0

    def __post_init__(self) -> None:
        # Store built-in numbers, so that NumPy scalars do not reach the JSON output.
        for name in ("min_count", "max_size", "dim", "permutations", "resamples", "window"):
            object.__setattr__(self, name, check_integer(name, getattr(self, name), high=_MAX_PARAMETER_VALUE))
        object.__setattr__(self, "seed", check_integer("seed", self.seed, 0))
        object.__setattr__(self, "alpha", check_float("alpha", self.alpha, 0, 1))
        object.__setattr__(self, "numerals", bool(self.numerals))
        if self.min_documents is not None:
            object.__setattr__(self, "min_documents", check_integer("min_documents", self.min_documents, 2))
        if self.min_score is not None:
            object.__setattr__(self, "min_score", check_float("min_score", self.min_score, 0, _MAX_PARAMETER_VALUE))
        if self.words == ():
            raise UsageError("words is empty. List at least one target, or omit it to test every frequent word.")
        if self.alpha * (self.permutations + 1) < 1:
            raise UsageError(
                f"With permutations={self.permutations} no word can reach alpha={self.alpha}. "
                "Increase permutations or alpha."
            )

    def resolve_min_documents(self, smallest_unit_count: int) -> int:
        """Return `min_documents`, or its default when the smallest group has `smallest_unit_count` units."""
        if self.min_documents is not None:
            return self.min_documents
        return min(_DEFAULT_MIN_DOCUMENTS, smallest_unit_count // 2)


def check_names(parameter: str, value: str | Iterable[str]) -> tuple[str, ...]:
    """Return one string or several as a tuple without repetitions, or raise `UsageError`."""
    return tuple(dict.fromkeys(check_word_list(parameter, [value] if isinstance(value, str) else value)))
