"""The validated parameters of a regression."""

from dataclasses import dataclass

from compsem.runtime.validation import check_integer

_MAX_WINDOW = 1000
_MAX_PERMUTATIONS = 10**7


@dataclass(frozen=True, kw_only=True)
class RegressionConfig:
    """The parameters of `regress_embeddings` that determine its result. That function documents each of them.

    Raises:
        UsageError: If a parameter is out of range.
    """

    cluster: str | None
    window: int
    dim: int
    subtract_background: bool
    permutations: int
    seed: int

    def __post_init__(self) -> None:
        # Store built-in values, so that NumPy scalars do not reach the JSON output.
        object.__setattr__(self, "window", check_integer("window", self.window, high=_MAX_WINDOW))
        object.__setattr__(self, "dim", check_integer("dim", self.dim))
        object.__setattr__(self, "subtract_background", bool(self.subtract_background))
        permutations = check_integer("permutations", self.permutations, high=_MAX_PERMUTATIONS)
        object.__setattr__(self, "permutations", permutations)
        object.__setattr__(self, "seed", check_integer("seed", self.seed, 0))
