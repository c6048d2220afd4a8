"""`build`: from a corpus to word vectors in one call."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from compsem.corpus.corpus import Corpus, as_corpus
from compsem.errors import StrPath, UsageError
from compsem.runtime.memory_estimates import estimate_svd_result_bytes, estimate_weight_matrix_bytes
from compsem.runtime.resources import ResourceLimits, get_resident_bytes
from compsem.runtime.validation import check_choice, check_integer
from compsem.sparse.svd import DEFAULT_EFFORT, check_power, check_svd_size, estimate_svd_bytes
from compsem.vectors.cooccurrence.config import CountConfig, check_counting_memory
from compsem.vectors.cooccurrence.contexts import Context, resolve_context
from compsem.vectors.cooccurrence.counting import encode_for_counting
from compsem.vectors.cooccurrence.counts import Counts
from compsem.vectors.pipeline_config import ContextKind, WeightingConfig
from compsem.vectors.size_defaults import choose_svd_dim
from compsem.vectors.skipgram import (
    SkipgramOptions,
    check_skipgram_memory,
    make_linear_window,
    make_skipgram_options,
    train_skipgram,
)
from compsem.vectors.space.space import Space
from compsem.vectors.space.subword_fitting import check_subword_memory

_DEFAULT_WINDOW = 5
_DEFAULT_MIN_COUNT = 5
_DEFAULT_NEGATIVES = 5
# On MEN's development set the best power is 0.5 at 1M and 10M tokens, and 0.25 at 53M.
_LARGE_CORPUS_TOKENS = 25_000_000
_LARGE_CORPUS_POWER = 0.25


@dataclass(frozen=True)
class _Method:
    """The stages that a value of `method` runs, and their defaults."""

    name: str
    counts: bool = True
    reduces: bool = False
    trains: bool = False
    fits_subwords: bool = False
    by_document: bool = False
    weighting: str | None = None  # `None` selects it by the kind of context
    epochs: int | None = None  # `None` selects them by the size of the corpus
    rate: float = 0.0

    @property
    def bias_dimensions(self) -> int:
        """Training from an SVD appends one dimension to it."""
        return 1 if self.reduces and self.trains else 0


_METHODS = {
    method.name: method
    for method in (
        _Method("svd", reduces=True),
        _Method("ppmi", weighting="ppmi"),
        _Method("tfidf", by_document=True, weighting="tfidf"),
        _Method("lsa", reduces=True, by_document=True, weighting="tfidf"),
        _Method("skipgram", counts=False, trains=True, rate=0.025),
        _Method("hybrid", reduces=True, trains=True, epochs=2, rate=0.035),
    )
}


def build(
    corpus: Corpus | Counts | StrPath | Iterable[StrPath],
    dim: int | None = None,
    *,
    method: str = "svd",
    context: Context | str | None = None,
    window: int = _DEFAULT_WINDOW,
    min_count: int = _DEFAULT_MIN_COUNT,
    max_size: int | None = None,
    vocabulary: Iterable[str] | None = None,
    subsample: float | Literal["auto"] | None = "auto",
    weighting: str | None = None,
    smoothing: float = 1.0,
    shift: float = 1.0,
    power: float | None = None,
    epochs: int | None = None,
    negatives: int = _DEFAULT_NEGATIVES,
    rate: float | None = None,
    subwords: bool = False,
    seed: int = 0,
    deterministic: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    work_dir: StrPath | None = None,
    client: Any = None,
) -> Space:
    """Build word vectors with the recommended settings.

    Args:
        corpus: A corpus, the paths to read one from, or existing counts.
        dim: Number of dimensions of a dense space. By default 300, and for word vectors from under 1.5M tokens
            100 or 50, but no more than there are words or contexts.
        method: `"svd"` counts, weights and reduces. `"lsa"` does so with documents and tf-idf. `"ppmi"` and
            `"tfidf"` stop at the sparse weights. `"skipgram"` trains from random vectors, and `"hybrid"` from the SVD.
        context: Any context, or `"window"` (linear, of size `window`), `"document"`, `"same_document"` or
            `"dependency"`. By default a window, or for `"lsa"` and `"tfidf"` the document.
        window: Maximum distance of a context word.
        min_count: Keep the words that occur at least this often.
        max_size: Of those, keep at most this many, most frequent first.
        vocabulary: Keep exactly these words instead, however rare.
        subsample: Keep a token of relative frequency f with probability sqrt(subsample / f). `"auto"` is 1e-4 for
            windows and for skip-gram, or up to 1e-3 for under 1.5M tokens. Other contexts keep every token.
        weighting: `"smooth_pmi"`, `"ppmi"`, `"pmi"`, `"tfidf"`, `"tfidf_sklearn"` or `"none"`. By default tf-idf
            for documents, and otherwise smooth PMI.
        smoothing: Exponent of the context counts in PMI.
        shift: Divisor of the probability ratio in PMI.
        power: Exponent of the singular values. By default 1 for tf-idf; otherwise 0.5, and 0.25 from 25M tokens on.
        epochs: Training passes over the corpus. By default 2 for `"hybrid"`. For `"skipgram"` it is 5, and up to 50
            for under 5M tokens.
        negatives: Number of negative samples per (word, context) pair.
        rate: Initial learning rate. By default 0.025 for `"skipgram"` and 0.035 for `"hybrid"`.
        subwords: Also fit character n-gram vectors, as `Space.fit_subwords` does. They improve the word vectors, and
            give vectors to unknown words.
        seed: Seed of subsampling, the SVD and training.
        deterministic: Make skip-gram give the same vectors at any thread count. See `skipgram`.
        threads: Number of threads. `None` uses all cores.
        memory: Limit for the whole process, in bytes or such as `"4GB"`. What does not fit is written to disk.
        work_dir: Parent directory of the work files. An interrupted count resumes from them.
        client: A `dask.distributed.Client` whose workers share a file system with this process.

    Returns:
        The space, which is sparse for `"ppmi"` and `"tfidf"`. With tf-idf weights it is a `DocumentSpace`.

    Raises:
        UsageError: If an argument is out of range, or has no effect on `method`.
        DataError: If the corpus cannot be read, or is too small for `min_count` or `dim`.
        MemoryBudgetError: If a stage cannot fit in `memory`. This is checked before counting starts.
        ClusterError: If the cluster cannot be used.

    Examples:
        >>> import compsem as cs
        >>> corpus = cs.Corpus.from_texts(["the red fox saw the hen"] * 5)
        >>> cs.build(corpus, dim=2, subsample=None)
        <Space of 5 words in 2 dimensions>
    """
    # Validate the arguments.
    stages = _METHODS[check_choice("method", method, _METHODS)]
    if dim is not None:
        dim = check_integer("dim", dim, 1 + stages.bias_dimensions)
    if not stages.trains:
        _reject_options(
            method, epochs=epochs is not None, negatives=negatives != _DEFAULT_NEGATIVES, rate=rate is not None
        )
    if not stages.reduces:
        _reject_options(method, power=power is not None)
    if not stages.counts:
        _reject_options(
            method,
            weighting=weighting is not None,
            smoothing=smoothing != 1,
            shift=shift != 1,
            client=client is not None,
        )
    if not (stages.reduces or stages.trains):
        _reject_options(method, subwords=subwords)
    stages = replace(stages, fits_subwords=bool(subwords))
    if power is not None:
        power = check_power(power)
    limits = ResourceLimits.from_arguments(threads, memory, work_dir)
    initial_resident_bytes = get_resident_bytes()

    if isinstance(corpus, Counts):
        has_default_counting = window == _DEFAULT_WINDOW and min_count == _DEFAULT_MIN_COUNT and subsample == "auto"
        if stages.trains or context or vocabulary or max_size or not has_default_counting:
            raise UsageError(
                "These counts are already made. Skip-gram, context, window, min_count, max_size, vocabulary and "
                "subsample need the text."
            )
        weighting_config = _choose_weighting(stages, corpus.kind, weighting, smoothing, shift)
        dim = dim or _choose_dim(stages, corpus.kind, corpus.summary.tokens, corpus.shape)
        _check_later_stages(stages, corpus.shape, dim, limits, initial_resident_bytes)
        counts = corpus
    else:
        context = resolve_context(
            context or ("document" if stages.by_document else "window"), make_linear_window(window)
        )
        weighting_config = _choose_weighting(stages, context.kind, weighting, smoothing, shift)
        if stages.trains:
            skipgram_options = _choose_training(stages, dim, epochs, negatives, rate, deterministic, context)
        if subsample == "auto" and not stages.trains and context.kind != ContextKind.WINDOW:
            subsample = None
        text = context.configure_corpus(as_corpus(corpus))
        count_config = CountConfig.from_arguments(text, context, min_count, max_size, vocabulary, subsample, seed)
        if not stages.counts:
            space = train_skipgram(text, count_config, skipgram_options, limits)
            return space.fit_subwords() if stages.fits_subwords else space

        # Encode the corpus.
        with encode_for_counting(text, count_config, limits, client) as counter:
            # Select the vocabulary.
            layout = count_config.select_vocabulary(text, counter.encoded, limits.threads)
            dim = dim or _choose_dim(stages, context.kind, layout.summary.tokens, layout.shape)

            # Check memory for every stage, so that a job that cannot finish fails before it counts.
            _check_later_stages(stages, layout.shape, dim, limits, initial_resident_bytes)
            check_counting_memory(layout, limits)

            # Count.
            counts = counter.count_contexts(layout)
        del counter, layout  # from here on, only `counts` keeps the work files alive

    # Weight.
    svd_dim = dim - stages.bias_dimensions
    svd_bytes = estimate_svd_bytes(counts.shape, svd_dim, DEFAULT_EFFORT) if stages.reduces else 0
    space = counts.apply_weighting(weighting_config, limits, client, reserved_bytes=svd_bytes)
    del counts

    # Reduce.
    if stages.reduces:
        if power is None and weighting_config.is_pmi and space.summary.tokens >= _LARGE_CORPUS_TOKENS:
            power = _LARGE_CORPUS_POWER
        space = space.svd(svd_dim, power=power, seed=seed)

    # Train.
    if stages.trains:
        space = train_skipgram(text, count_config, skipgram_options, limits, initial_space=space)

    # Fit subwords.
    return space.fit_subwords() if stages.fits_subwords else space


def _reject_options(method: str, **is_set_by_name: bool) -> None:
    """Raise `UsageError` if the caller set any of these options, which `method` would ignore."""
    names = [name for name, is_set in is_set_by_name.items() if is_set]
    if names:
        raise UsageError(f"{names[0]} has no effect on method={method!r}. Omit it, or choose another method.")


def _choose_weighting(
    method: _Method, context_kind: str, weighting: str | None, smoothing: float, shift: float
) -> WeightingConfig:
    if method.by_document and context_kind not in (ContextKind.DOCUMENT, ""):
        raise UsageError(
            f'method={method.name!r} counts by document. For context={context_kind!r}, use method="svd" or "ppmi".'
        )
    context_default = "tfidf" if context_kind == ContextKind.DOCUMENT else "smooth_pmi"
    return WeightingConfig(weighting or method.weighting or context_default, smoothing, shift)


def _choose_dim(method: _Method, context_kind: str, token_count: int, shape: tuple[int, int]) -> int:
    dim = choose_svd_dim(token_count, shape, by_document=context_kind == ContextKind.DOCUMENT)
    return max(dim, 1 + method.bias_dimensions)


def _choose_training(
    method: _Method,
    dim: int | None,
    epochs: int | None,
    negatives: int,
    rate: float | None,
    deterministic: bool,
    context: Context,
) -> SkipgramOptions:
    epochs = method.epochs if epochs is None else epochs
    rate = method.rate if rate is None else rate
    return make_skipgram_options(dim, epochs, negatives, rate, deterministic, context)


def _check_later_stages(
    method: _Method, shape: tuple[int, int], dim: int, limits: ResourceLimits, initial_resident_bytes: int
) -> None:
    """Raise unless the stages after counting can run on a matrix of `shape`."""
    # The memory that encoding took is released before the SVD, except for the vocabulary and some modules.
    encoding_bytes = get_resident_bytes() - initial_resident_bytes
    later_limits = limits.with_exempt_bytes(encoding_bytes)
    weight_bytes = estimate_weight_matrix_bytes(shape)
    if method.reduces:
        check_svd_size(shape, dim - method.bias_dimensions, DEFAULT_EFFORT, later_limits, weight_bytes)
    if method.trains:
        check_skipgram_memory(shape, dim, later_limits, weight_bytes + estimate_svd_result_bytes(shape, dim))
    if method.fits_subwords:
        check_subword_memory((shape[0], dim), later_limits, estimate_svd_result_bytes(shape, dim))
