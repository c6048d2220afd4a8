"""The validated settings of one counting or training pass over a corpus."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self

from compsem import _core
from compsem.corpus.corpus import Corpus
from compsem.corpus.encoding import EncodedCorpus
from compsem.corpus.vocab import VocabularyFilter
from compsem.numerics.arrays import Float64Array
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.memory_estimates import estimate_counting_thread_bytes
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.validation import check_float, check_integer
from compsem.vectors.cooccurrence.contexts import Context
from compsem.vectors.cooccurrence.layout import CountLayout
from compsem.vectors.pipeline_config import PipelineConfig, SamplingConfig
from compsem.vectors.provenance import Provenance
from compsem.vectors.size_defaults import get_size_defaults


@dataclass(frozen=True)
class CountConfig:
    """What to count.

    Attributes:
        context: The kind of context.
        vocabulary_filter: Which words to keep.
        sampling: How to subsample tokens, unless `has_auto_subsample`.
        pipeline_config: The above and the corpus's reading options, as a result records them.
        has_auto_subsample: Whether the size of the corpus determines the subsampling threshold.
    """

    context: Context
    vocabulary_filter: VocabularyFilter
    sampling: SamplingConfig
    pipeline_config: PipelineConfig
    has_auto_subsample: bool = False

    @classmethod
    def from_arguments(
        cls,
        corpus: Corpus,
        context: Context,
        min_count: int,
        max_size: int | None,
        vocabulary: Iterable[str] | None,
        subsample: float | Literal["auto"] | None,
        seed: int,
    ) -> Self:
        """Validate the arguments of `compsem.count`, for a corpus that `context` has configured.

        Raises:
            UsageError: If an argument is out of range, or both `vocabulary` and `max_size` are set.
        """
        vocabulary_filter = VocabularyFilter.from_arguments(corpus.tokenizer, min_count, max_size, vocabulary)
        has_auto_subsample = subsample == "auto"
        threshold = None
        if subsample is not None and not has_auto_subsample:
            threshold = check_float("subsample", subsample, 0, 1) or None
        sampling = SamplingConfig(threshold, check_integer("seed", seed, 0))
        pipeline_config = PipelineConfig.from_json(
            {"context": context.to_json(), **corpus.to_json(), **vocabulary_filter.to_json()}
        )
        return cls(
            context, vocabulary_filter, sampling, replace(pipeline_config, sampling=sampling), has_auto_subsample
        )

    def resolve_sampling(self, layout: CountLayout) -> SamplingConfig:
        """Return how to subsample the corpus that `layout` describes."""
        if not self.has_auto_subsample:
            return self.sampling
        return replace(self.sampling, subsample=get_size_defaults(layout.summary.tokens).subsample)

    def select_vocabulary(self, corpus: Corpus, encoded: EncodedCorpus, threads: int) -> CountLayout:
        """Select the rows and columns for `corpus`, all of which has been read into `encoded`.

        Raises:
            DataError: If the corpus is empty, or no word passes the filter.
        """
        return self.context.build_layout(corpus, encoded, replace(self.vocabulary_filter, threads=threads))

    def estimate_row_events(self, layout: CountLayout) -> Float64Array:
        """Estimate the cell increments in each row, which is the unit of the core's progress."""
        keep_probabilities = layout.compute_keep_probabilities(self.resolve_sampling(layout).subsample)
        return keep_probabilities * layout.rows.frequencies * self.context.estimate_events_per_token(layout)

    def build_row_source(
        self, execution: ExecutionContext, streams: list[_core.TokenRange], layout: CountLayout
    ) -> _core.RowSource:
        """Subsample and index `streams`, so that any range of rows can then be counted."""
        subsample = self.resolve_sampling(layout).subsample
        sampling = layout.build_sampling(streams, subsample, self.sampling.seed, self.context.leaves_gaps)
        return self.context.build_row_source(execution, sampling, layout)

    def build_provenance(self, layout: CountLayout, counted_tokens: int, limits: ResourceLimits) -> Provenance:
        """Describe counts that were made from `counted_tokens` tokens, after subsampling."""
        config = replace(
            self.pipeline_config,
            sampling=self.resolve_sampling(layout),
            scale=self.context.scale,
            symmetric=self.context.symmetric,
            pruned=layout.pruned,
        )
        summary = replace(layout.summary, subsampled=int(layout.rows.frequencies.sum()) - counted_tokens)
        return Provenance(config, summary, limits)


def check_counting_memory(layout: CountLayout, limits: ResourceLimits) -> None:
    """Raise `MemoryBudgetError` unless at least one counting thread fits in `limits`."""
    limits.require_memory(
        estimate_counting_thread_bytes(max(layout.shape)),
        f"Counting {len(layout.columns):,} contexts",
        "lower max_size (--max-size)",
    )
