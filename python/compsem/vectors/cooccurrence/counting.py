"""`count`: from a corpus to `Counts`, in memory if it fits and otherwise on disk."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from compsem.corpus.corpus import Corpus, as_corpus
from compsem.corpus.encoding import EncodedCorpus, encode_in_memory
from compsem.errors import StrPath
from compsem.runtime.executors import create_executor
from compsem.runtime.memory_estimates import COUNTING_BYTES_PER_TOKEN
from compsem.runtime.resources import ResourceLimits
from compsem.storage.work_directory import remove_stale_directories
from compsem.vectors.cooccurrence.config import CountConfig, check_counting_memory
from compsem.vectors.cooccurrence.contexts import Context, Window, resolve_context
from compsem.vectors.cooccurrence.counts import Counts
from compsem.vectors.cooccurrence.in_memory import InMemoryCounter
from compsem.vectors.cooccurrence.out_of_core import OutOfCoreCounter, open_work_directory

type Counter = InMemoryCounter | OutOfCoreCounter


def count(
    corpus: Corpus | StrPath | Iterable[StrPath],
    context: Context | str = "window",
    *,
    min_count: int = 5,
    max_size: int | None = None,
    vocabulary: Iterable[str] | None = None,
    subsample: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    memory: int | str | None = None,
    work_dir: StrPath | None = None,
    client: Any = None,
) -> Counts:
    """Count each word's contexts. The result does not depend on `threads`, `memory` or `client`.

    Args:
        corpus: A corpus, or the paths to read one from.
        context: A `Window`, `ByDocument`, `SameDocument` or `Dependency`, or the name of one: `"window"`
            (`Window(5)`), `"document"`, `"same_document"` or `"dependency"`.
        min_count: Keep the words that occur at least this often.
        max_size: Of those, keep at most this many, most frequent first.
        vocabulary: Keep exactly these words instead, however rare.
        subsample: Keep a token of relative frequency f with probability sqrt(subsample / f).
        seed: Determines which tokens subsampling keeps.
        threads: Number of threads. `None` uses all cores.
        memory: Limit for the whole process, in bytes or such as `"4GB"`. What does not fit is written to disk.
        work_dir: Parent directory of the work files. An interrupted job resumes from them.
        client: A `dask.distributed.Client` whose workers share a file system with this process.

    Returns:
        The counts, with a row for each word and a column for each context.

    Raises:
        UsageError: If an argument is out of range, or `context` does not suit the corpus.
        DataError: If the corpus cannot be read, or no word occurs `min_count` times.
        MemoryBudgetError: If the distinct words do not fit in `memory`.
        ClusterError: If the cluster cannot be used.

    Examples:
        >>> import compsem as cs
        >>> corpus = cs.Corpus.from_texts(["red fox red hen"])
        >>> cs.count(corpus, cs.Window(1), min_count=1)["red", "fox"]
        2
    """
    context = resolve_context(context, Window())
    corpus = context.configure_corpus(as_corpus(corpus))
    config = CountConfig.from_arguments(corpus, context, min_count, max_size, vocabulary, subsample, seed)
    limits = ResourceLimits.from_arguments(threads, memory, work_dir)
    with encode_for_counting(corpus, config, limits, client) as counter:
        return _select_and_count(corpus, counter, config, limits)


@contextmanager
def encode_for_counting(corpus: Corpus, config: CountConfig, limits: ResourceLimits, client: Any) -> Iterator[Counter]:
    """Encode a corpus: in memory if its tokens fit and there is no cluster, and otherwise into work files.

    Args:
        corpus: The corpus, configured for `config.context`.
        config: What to count.
        limits: Threads, memory and the parent of the work directory.
        client: A Dask client, or `None`.

    Yields:
        The counter that holds the encoded corpus. If the `with` block raises, its work files are removed, or
        retained for a later attempt after an interruption.
    """
    counter = _try_encoding_in_memory(corpus, config, limits) if client is None else None
    if counter is not None:
        yield counter
        return
    executor = create_executor(limits, client)
    with open_work_directory(corpus, config, executor) as work_directory:
        yield OutOfCoreCounter(corpus, config, executor, work_directory)


def count_encoded_corpus(corpus: Corpus, encoded: EncodedCorpus, config: CountConfig, limits: ResourceLimits) -> Counts:
    """Count `corpus`, all of which has already been read into `encoded`."""
    return _select_and_count(corpus, InMemoryCounter(encoded, config, limits), config, limits)


def _try_encoding_in_memory(corpus: Corpus, config: CountConfig, limits: ResourceLimits) -> InMemoryCounter | None:
    needs_documents = config.context.needs_documents
    encoded = encode_in_memory(corpus.text_source, corpus.tokenizer, limits, COUNTING_BYTES_PER_TOKEN, needs_documents)
    if encoded is None:
        return None
    remove_stale_directories(limits.work_dir, corpus.text_source.paths)
    return InMemoryCounter(encoded, config, limits)


def _select_and_count(corpus: Corpus, counter: Counter, config: CountConfig, limits: ResourceLimits) -> Counts:
    layout = config.select_vocabulary(corpus, counter.encoded, limits.threads)
    check_counting_memory(layout, limits)
    return counter.count_contexts(layout)
