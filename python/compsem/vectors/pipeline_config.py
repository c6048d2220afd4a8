"""The settings of each step that produced counts or a space.

Field names are the keys of saved files and of the public `settings` dictionary.
"""

import copy
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from typing import Any, Self

from compsem.errors import UsageError
from compsem.runtime.validation import check_choice, check_float


class ContextKind(StrEnum):
    """The kinds of context, by their saved names."""

    WINDOW = "window"
    DOCUMENT = "document"
    SAME_DOCUMENT = "same_document"
    DEPENDENCY = "dependency"


@dataclass(frozen=True)
class ContextConfig:
    """A context as it is saved.

    Attributes:
        kind: A value of `ContextKind`.
        parameters: The arguments of the context's constructor.
    """

    kind: str
    parameters: Mapping[str, Any]

    @property
    def window_size(self) -> int | None:
        """The size of a window context, or `None` for another kind."""
        return self.parameters.get("size")

    @property
    def min_count(self) -> int | None:
        """The frequency threshold of dependency contexts, if it was set."""
        return self.parameters.get("min_count")

    def to_json(self) -> dict[str, Any]:
        """Return the kind and the parameters as one dictionary."""
        return {"kind": self.kind, **self.parameters}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        """Restore the result of `to_json`."""
        parameters = dict(saved)
        return cls(parameters.pop("kind"), parameters)


@dataclass(frozen=True)
class VocabularyConfig:
    """How the vocabulary was selected.

    Attributes:
        min_count: Minimum frequency of a word.
        max_size: Maximum number of words.
        vocabulary: Digest of the fixed vocabulary, if there was one.
    """

    min_count: int
    max_size: int | None
    vocabulary: str | None


@dataclass(frozen=True)
class SamplingConfig:
    """How tokens were subsampled.

    Attributes:
        subsample: Frequency threshold, or `None` if every token was counted.
        seed: Seed of the random choice.
    """

    subsample: float | None
    seed: int


PMI_WEIGHTINGS = ("smooth_pmi", "ppmi", "pmi")
TFIDF_WEIGHTINGS = ("tfidf", "tfidf_sklearn")


@dataclass(frozen=True)
class WeightingConfig:
    """A weighting scheme.

    Attributes:
        kind: One of `PMI_WEIGHTINGS` or `TFIDF_WEIGHTINGS`, or `"none"`.
        smoothing: Exponent of the context counts in PMI.
        shift: Divisor of the probability ratio in PMI.
        blank_lines: Number of columns that classic tf-idf does not count as documents.

    Raises:
        UsageError: If a value is out of range, or `smoothing` or `shift` is set for another kind than PMI.
    """

    kind: str
    smoothing: float = 1.0
    shift: float = 1.0
    blank_lines: int = 0

    def __post_init__(self) -> None:
        check_choice("weighting", self.kind, (*PMI_WEIGHTINGS, *TFIDF_WEIGHTINGS, "none"))
        object.__setattr__(self, "smoothing", check_float("smoothing", self.smoothing, 0, 1))
        object.__setattr__(self, "shift", check_float("shift", self.shift, 1e-9, 1e9))
        if not self.is_pmi and (self.smoothing != 1 or self.shift != 1):
            raise UsageError(
                f"smoothing={self.smoothing:g} and shift={self.shift:g} apply only to PMI, and have no effect on "
                f"weighting={self.kind!r}. Omit them."
            )

    @property
    def is_pmi(self) -> bool:
        """Whether the scheme is a variant of pointwise mutual information."""
        return self.kind in PMI_WEIGHTINGS

    @property
    def is_tfidf(self) -> bool:
        """Whether the scheme is a variant of tf-idf."""
        return self.kind in TFIDF_WEIGHTINGS

    @property
    def preserves_symmetry(self) -> bool:
        """Whether symmetric counts give symmetric weights."""
        return self.smoothing == 1 and not self.is_tfidf


@dataclass(frozen=True)
class SvdConfig:
    """The arguments of `Space.svd`."""

    dim: int
    power: float
    seed: int
    effort: float


@dataclass(frozen=True)
class SkipgramConfig:
    """The hyperparameters of skip-gram. See `compsem.skipgram`."""

    dim: int
    epochs: int
    negatives: int
    rate: float


@dataclass(frozen=True)
class SkipgramRun(SkipgramConfig):
    """The hyperparameters and the outcome of a finished training run.

    Attributes:
        losses: Mean loss per (word, context) pair in each epoch.
        tokens: Number of tokens trained on, summed over the epochs.
        deterministic: Whether the result is the same at any thread count.
    """

    losses: list[float]
    tokens: int
    deterministic: bool = False


@dataclass(frozen=True)
class SubwordConfig:
    """Which character n-grams have vectors. Longer and rarer ones add little for the size of their table.

    Attributes:
        min_length: Minimum number of characters, including the marks of a word's ends.
        max_length: Maximum number of characters.
        min_words: Minimum number of vocabulary words that contain an n-gram.
    """

    min_length: int = 3
    max_length: int = 6
    min_words: int = 3


@dataclass(frozen=True)
class ImportReport:
    """The outcome of reading a vector file.

    Attributes:
        repeated_words: Number of entries that were dropped as duplicates.
        skipped_entries: Number of entries that were dropped because their word is blank or malformed.
    """

    repeated_words: int
    skipped_entries: int = 0


# Saved as a dictionary under the field's name.
_NESTED_FIELDS = {
    "weighting": WeightingConfig,
    "svd": SvdConfig,
    "skipgram": SkipgramRun,
    "subwords": SubwordConfig,
    "imported": ImportReport,
}
# Keys of those dictionaries that are saved only if they are set, so that earlier files keep their settings.
_OPTIONAL_KEYS = ("deterministic", "skipped_entries")
# Saved with their own fields as top-level keys.
_FLATTENED_FIELDS = {"selection": VocabularyConfig, "sampling": SamplingConfig}
_PLAIN_FIELDS = ("documents", "lemmas", "tags", "scale", "symmetric", "pruned", "phrases")


@dataclass(frozen=True)
class PipelineConfig:
    """The settings of all steps. A field is `None`, and is not saved, if its step did not run.

    Attributes:
        context: The kind of context that was counted.
        documents: What one document of the corpus is.
        lemmas: Whether a parsed corpus was read as lemmas.
        tags: Whether its words carry part-of-speech tags.
        selection: How the vocabulary was selected.
        sampling: How tokens were subsampled.
        scale: The stored integer that represents one occurrence.
        symmetric: Whether the matrix equals its transpose.
        pruned: Whether any word or context other than a stop word was dropped.
        phrases: For counts or vectors of phrases, the description that `compsem.compose` stores.
        weighting: The weighting scheme.
        svd: The reduction.
        skipgram: The training run.
        subwords: The character n-grams that were fitted.
        imported: The outcome of reading a vector file.
        extra: Keys that this class does not interpret, which are saved unchanged.
    """

    context: ContextConfig | None = None
    documents: str | None = None
    lemmas: bool | None = None
    tags: bool | None = None
    selection: VocabularyConfig | None = None
    sampling: SamplingConfig | None = None
    scale: int | None = None
    symmetric: bool | None = None
    pruned: bool | None = None
    phrases: Mapping[str, Any] | None = None
    weighting: WeightingConfig | None = None
    svd: SvdConfig | None = None
    skipgram: SkipgramRun | None = None
    subwords: SubwordConfig | None = None
    imported: ImportReport | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def context_kind(self) -> str:
        """A value of `ContextKind`, or `""` if nothing was counted."""
        return self.context.kind if self.context else ""

    def to_json(self) -> dict[str, Any]:
        """Return the settings as a new JSON-serializable dictionary."""
        saved: dict[str, Any] = {}
        for name in (config_field.name for config_field in fields(self)):
            value = getattr(self, name)
            if value is None:
                continue
            if name in _PLAIN_FIELDS:
                saved[name] = copy.deepcopy(value)
            elif name in _NESTED_FIELDS:
                saved[name] = {key: item for key, item in asdict(value).items() if item or key not in _OPTIONAL_KEYS}
            elif name in _FLATTENED_FIELDS:
                saved.update(asdict(value))
            elif name == "context":
                saved[name] = value.to_json()
        return saved | copy.deepcopy(dict(self.extra))

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        """Restore the result of `to_json`."""
        unparsed = dict(saved)
        values = {name: unparsed.pop(name, None) for name in _PLAIN_FIELDS}
        if "context" in unparsed:
            values["context"] = ContextConfig.from_json(unparsed.pop("context"))
        for name, nested_class in _NESTED_FIELDS.items():
            if name in unparsed:
                values[name] = nested_class(**unparsed.pop(name))
        for name, flattened_class in _FLATTENED_FIELDS.items():
            keys = [key_field.name for key_field in fields(flattened_class)]
            if all(key in unparsed for key in keys):
                values[name] = flattened_class(**{key: unparsed.pop(key) for key in keys})
        return cls(**values, extra=unparsed)
