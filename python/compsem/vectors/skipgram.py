"""Skip-gram with negative sampling (Mikolov et al. 2013), from random vectors or from an SVD."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from compsem import _core
from compsem.corpus.corpus import Corpus, as_corpus
from compsem.corpus.encoding import encode_within_budget
from compsem.errors import DataError, StrPath, UsageError
from compsem.numerics.arrays import Float32Array, Float64Array
from compsem.numerics.norms import compute_row_dots
from compsem.runtime.execution import start_execution
from compsem.runtime.memory_estimates import SKIPGRAM_GRID_BYTES, SKIPGRAM_THREAD_BYTES, estimate_skipgram_bytes
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.validation import check_float, check_integer
from compsem.sparse.block_matrix import allocate_panel
from compsem.vectors.cooccurrence.config import CountConfig, check_counting_memory
from compsem.vectors.cooccurrence.contexts import Context, Dependency, Window, resolve_context
from compsem.vectors.cooccurrence.layout import CountLayout
from compsem.vectors.pipeline_config import SkipgramConfig, SkipgramRun
from compsem.vectors.size_defaults import get_size_defaults
from compsem.vectors.space.projection import Projection
from compsem.vectors.space.space import Space

_NOISE_EXPONENT = 0.75
_FINAL_RATE = 1e-4
_MAX_LOSS_PER_NEGATIVE = 100  # a larger mean loss indicates divergence
_CHANGE_PROBE_DIMENSIONS = 4  # coordinates that are compared to detect whether a vector was ever updated
# A warm start scales word and context vectors to this norm. It also appends a bias coordinate that makes their
# product negative by default, as it is for most pairs.
_WARM_START_NORM = 3.0
_WARM_START_BIAS = 1.7


class EpochConfig(NamedTuple):
    """The parameters of one epoch. The Rust core reads the fields by name.

    Attributes:
        noise_weights: Unnormalized probability of drawing each context as a negative sample.
        negatives: Number of negative samples per pair.
        window: Window size, or `None` for dependency contexts.
        learning_rates: Learning rate at the start and at the end of the epoch.
        deterministic: Whether the result must be the same at any thread count.
    """

    noise_weights: Float64Array
    negatives: int
    window: int | None
    learning_rates: tuple[float, float]
    deterministic: bool


@dataclass(frozen=True)
class SkipgramOptions:
    """The validated arguments of `skipgram`. The size of the corpus determines those that are `None`."""

    dim: int | None
    epochs: int | None
    negatives: int
    rate: float
    deterministic: bool

    def resolve_defaults(self, token_count: int) -> SkipgramConfig:
        """Return the hyperparameters for a corpus of `token_count` tokens."""
        defaults = get_size_defaults(token_count)
        return SkipgramConfig(self.dim or defaults.dim, self.epochs or defaults.epochs, self.negatives, self.rate)


class _Embeddings(NamedTuple):
    """The trained tables, with rows padded to whole cache lines."""

    words: Float32Array
    contexts: Float32Array


def skipgram(
    corpus: Corpus | StrPath | Iterable[StrPath],
    dim: int | None = None,
    *,
    epochs: int | None = None,
    window: int = 5,
    context: Context | str = "window",
    negatives: int = 5,
    rate: float = 0.025,
    min_count: int = 5,
    max_size: int | None = None,
    vocabulary: Iterable[str] | None = None,
    subsample: float | Literal["auto"] | None = "auto",
    seed: int = 0,
    deterministic: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    work_dir: StrPath | None = None,
) -> Space:
    """Train word vectors to distinguish each word's contexts from randomly drawn ones.

    Args:
        corpus: A corpus, or the paths to read one from.
        dim: Number of dimensions. By default 300, and down to 50 for a corpus of under 1.5M tokens.
        epochs: Number of passes over the corpus. By default 5, and up to 50 for a corpus of under 5M tokens.
        window: Maximum distance of a context word.
        context: `"window"`, or for a parsed corpus `"dependency"` or a `Dependency` (Levy and Goldberg 2014).
        negatives: Number of negative samples per (word, context) pair.
        rate: Initial learning rate, which decays linearly.
        min_count: Keep the words that occur at least this often.
        max_size: Of those, keep at most this many, most frequent first.
        vocabulary: Keep exactly these words instead, however rare.
        subsample: Keep a token of relative frequency f with probability sqrt(subsample / f). `"auto"` is 1e-4, and up
            to 1e-3 for a corpus of under 1.5M tokens.
        seed: With `deterministic` or `threads=1`, a seed gives the same vectors every time.
        deterministic: Give the same vectors at any thread count, by stratified SGD (Gemulla et al. 2011), which
            uses up to 16 threads. Otherwise the threads update the vectors without locks, which is faster.
        threads: Number of threads. `None` uses all cores.
        memory: Limit for the whole process, in bytes or such as `"4GB"`.
        work_dir: Parent directory for tokens that do not fit in `memory`.

    Returns:
        A dense space. Its `losses` are each epoch's mean loss per pair.

    Raises:
        UsageError: If an argument is out of range, or `context` is of another kind.
        DataError: If no word has a context, or training diverges.
        MemoryBudgetError: If the embedding tables do not fit in `memory`.

    Examples:
        >>> import compsem as cs
        >>> corpus = cs.Corpus.from_texts(["the red fox saw the hen"] * 5)
        >>> cs.skipgram(corpus, dim=8, subsample=None)
        <Space of 5 words in 8 dimensions>
    """
    context = resolve_context(context, make_linear_window(window))
    options = make_skipgram_options(dim, epochs, negatives, rate, deterministic, context)
    corpus = context.configure_corpus(as_corpus(corpus))
    count_config = CountConfig.from_arguments(corpus, context, min_count, max_size, vocabulary, subsample, seed)
    return train_skipgram(corpus, count_config, options, ResourceLimits.from_arguments(threads, memory, work_dir))


def make_linear_window(size: int) -> Window:
    """Return the window that skip-gram samples from: on both sides, with linearly decaying weights."""
    return Window(size, weighting="linear")


def make_skipgram_options(
    dim: int | None, epochs: int | None, negatives: int, rate: float, deterministic: bool, context: Context
) -> SkipgramOptions:
    """Validate the arguments of `skipgram`.

    Raises:
        UsageError: If an argument is out of range, or skip-gram cannot train on `context`.
    """
    is_linear_window = isinstance(context, Window) and context == make_linear_window(context.size)
    if not is_linear_window and not isinstance(context, Dependency):
        raise UsageError(
            f"Skip-gram takes a window size or Dependency contexts, not context={context!r}. "
            "Its window is linear and on both sides."
        )
    return SkipgramOptions(
        dim=None if dim is None else check_integer("dim", dim, high=10_000),
        epochs=None if epochs is None else check_integer("epochs", epochs, high=10_000),
        negatives=check_integer("negatives", negatives, high=100),
        rate=check_float("rate", rate, _FINAL_RATE, 1),
        deterministic=bool(deterministic),
    )


def check_skipgram_memory(shape: tuple[int, int], dim: int, limits: ResourceLimits, extra_bytes: int = 0) -> None:
    """Raise `MemoryBudgetError` unless the tables for `shape` words and contexts fit, plus `extra_bytes`."""
    limits.require_memory(
        estimate_skipgram_bytes(shape, dim) + extra_bytes,
        f"Skip-gram with {shape[0]:,} words in {dim} dimensions",
        "lower dim (--dim) or max_size (--max-size)",
    )


def train_skipgram(
    corpus: Corpus,
    count_config: CountConfig,
    options: SkipgramOptions,
    limits: ResourceLimits,
    initial_space: Space | None = None,
) -> Space:
    """Encode a corpus and train skip-gram on it.

    Args:
        corpus: The corpus, configured for the context.
        count_config: The context, vocabulary and subsampling.
        options: The hyperparameters.
        limits: Threads, memory and the parent of the work directory.
        initial_space: An SVD of the same corpus with one dimension less than the result. `None` starts from
            random vectors.

    Returns:
        A dense space. A word that never had a context has a zero vector.

    Raises:
        DataError: If no word has a context, training diverges, or the corpus changed since `initial_space`.
        MemoryBudgetError: If the embedding tables do not fit in `limits`.
    """
    with encode_within_budget(corpus.text_source, corpus.tokenizer, limits) as encoded:
        layout = count_config.select_vocabulary(corpus, encoded, limits.threads)
        check_counting_memory(layout, limits)
        if initial_space is not None:
            options = replace(options, dim=initial_space.dim + 1)
        config = options.resolve_defaults(layout.summary.tokens)
        check_skipgram_memory(layout.shape, config.dim, limits, SKIPGRAM_GRID_BYTES if options.deterministic else 0)
        padded_dim = math.ceil(config.dim / _core.ROW_ALIGNMENT) * _core.ROW_ALIGNMENT
        word_vectors = allocate_panel(len(layout.rows), padded_dim)
        context_vectors = allocate_panel(len(layout.columns), padded_dim)
        if initial_space is None:
            _initialize_randomly(word_vectors, config.dim, count_config.sampling.seed)
        else:
            _initialize_from_svd(word_vectors, context_vectors, initial_space, layout)
        initial_values = word_vectors[:, :_CHANGE_PROBE_DIMENSIONS].copy()
        run = _run_epochs(
            layout.build_stream(encoded, limits.threads),
            layout,
            count_config,
            config,
            limits,
            _Embeddings(word_vectors, context_vectors),
            options.deterministic,
        )

    is_trained = (word_vectors[:, :_CHANGE_PROBE_DIMENSIONS] != initial_values).any(axis=1)
    word_vectors = np.ascontiguousarray(word_vectors[:, : config.dim])
    context_vectors = np.ascontiguousarray(context_vectors[:, : config.dim])
    if initial_space is not None:
        if not layout.has_inline_contexts:
            word_vectors += context_vectors
        word_vectors -= word_vectors.mean(axis=0, where=is_trained[:, None], dtype=np.float64).astype(np.float32)
    word_vectors[~is_trained] = 0  # these would otherwise keep their initial vectors

    earlier_steps = replace(count_config.pipeline_config, sampling=count_config.resolve_sampling(layout))
    if initial_space is not None:
        earlier_steps = initial_space.provenance.config
    provenance = count_config.build_provenance(layout, round(run.tokens / config.epochs), limits)
    provenance = replace(provenance, config=replace(earlier_steps, skipgram=run))
    projection = Projection(layout.columns, basis=context_vectors)
    return Space.from_components(layout.rows, word_vectors, projection, provenance)


def _initialize_randomly(word_vectors: Float32Array, dim: int, seed: int) -> None:
    """Draw the first `dim` coordinates uniformly from ±1 / `dim`. The padding is zero."""
    np.random.default_rng(seed).random(out=word_vectors, dtype=np.float32)
    word_vectors -= 0.5
    word_vectors *= np.float32(2 / dim)
    word_vectors[:, dim:] = 0


def _initialize_from_svd(
    word_vectors: Float32Array, context_vectors: Float32Array, space: Space, layout: CountLayout
) -> None:
    if space.vocab != layout.rows or space.columns != layout.columns:
        raise DataError("The corpus changed between its two readings. Do not modify it until the job ends.")
    projection = space.projection
    assert projection.basis is not None
    assert projection.singular_values is not None
    word_vectors[:, : space.dim] = space.vectors
    scales = (projection.singular_values**projection.power).astype(np.float32)
    np.multiply(projection.basis, scales, out=context_vectors[:, : space.dim])
    for table, bias in ((word_vectors, _WARM_START_BIAS), (context_vectors, -_WARM_START_BIAS)):
        norms = np.sqrt(compute_row_dots(table, table)).clip(1e-20)
        table *= (_WARM_START_NORM / norms)[:, None]
        table[:, space.dim] = bias


def _run_epochs(
    stream: _core.TokenRange,
    layout: CountLayout,
    count_config: CountConfig,
    config: SkipgramConfig,
    limits: ResourceLimits,
    embeddings: _Embeddings,
    deterministic: bool,
) -> SkipgramRun:
    """Train `embeddings` in place."""
    context = count_config.context
    noise = layout.columns.frequencies.astype(np.float64) ** _NOISE_EXPONENT
    window = context.size if isinstance(context, Window) else None
    rates = np.linspace(config.rate, _FINAL_RATE, config.epochs + 1).tolist()
    seeds = np.random.default_rng([count_config.sampling.seed, 1]).integers(2**63, size=config.epochs).tolist()
    threads = limits.limit_threads(SKIPGRAM_THREAD_BYTES).threads
    subsample = count_config.resolve_sampling(layout).subsample
    losses = []
    total_token_count = 0
    with start_execution(threads, "Training", layout.stream_length * config.epochs) as execution:
        for epoch, seed in enumerate(seeds):
            epoch_config = EpochConfig(noise, config.negatives, window, (rates[epoch], rates[epoch + 1]), deterministic)
            sampling = layout.build_sampling([stream], subsample, seed, context.leaves_gaps)
            loss, pair_count, token_count = _core.train_epoch(
                execution, sampling, epoch_config, embeddings.words, embeddings.contexts
            )
            is_finite = np.isfinite([loss, embeddings.words.sum(), embeddings.contexts.sum()]).all()
            if not is_finite or loss > _MAX_LOSS_PER_NEGATIVE * pair_count * config.negatives:
                raise DataError(f"Training diverged in epoch {epoch + 1} at rate={config.rate:g}. Lower rate (--rate).")
            if pair_count > 0:
                losses.append(loss / pair_count)
            total_token_count += token_count
    if not losses:
        raise DataError("No word had a context to train on. Give more text, or turn subsample off (--subsample 0).")
    return SkipgramRun(**asdict(config), losses=losses, tokens=total_token_count, deterministic=deterministic)
