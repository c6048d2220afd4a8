"""The exact sum of counts that were made separately."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.corpus.summary import Summary
from compsem.corpus.vocab import Vocab, build_lexicon, sort_by_count
from compsem.errors import DataError
from compsem.runtime.execution import start_execution
from compsem.runtime.executors import LocalExecutor
from compsem.runtime.memory_estimates import estimate_counting_thread_bytes, estimate_merge_bytes
from compsem.runtime.resources import ResourceLimits
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.sparse.csr_block import CsrBlock
from compsem.storage.atomic_write import open_atomic
from compsem.storage.work_directory import WorkDirectory
from compsem.vectors.cooccurrence.external_merge import format_run_path, merge_runs
from compsem.vectors.count_matrix import CountMatrix
from compsem.vectors.pipeline_config import ContextKind, VocabularyConfig
from compsem.vectors.provenance import Provenance

type _IndexMap = NDArray[np.uint32]  # the index in the sum of each row or column of an addend

_UNFILTERED = VocabularyConfig(min_count=1, max_size=None, vocabulary=None)


def sum_counts(addends: Sequence[CountMatrix], limits: ResourceLimits) -> CountMatrix:
    """Add count matrices, matching words and contexts by name. Documents remain separate columns.

    Args:
        addends: At least one matrix.
        limits: Threads, memory and the parent of the work directory.

    Returns:
        The sum, in memory if it fits.

    Raises:
        DataError: If the settings differ, or the sum would be inexact or overflow.
    """
    if len(addends) > 1:
        _check_same_settings(addends)
        _check_exact_sum(addends)
    rows = _merge_vocabs([addend.rows for addend in addends])
    if addends[0].kind == ContextKind.DOCUMENT:
        columns, column_maps = _concatenate_documents([addend.columns for addend in addends])
    else:
        is_word_by_word = all(addend.columns is addend.rows for addend in addends)
        columns = rows if is_word_by_word else _merge_vocabs([addend.columns for addend in addends])
        column_maps = [columns.find_indices(addend.columns.lexicon) for addend in addends]
    matrix = _sum_matrices(addends, rows, len(columns), column_maps, limits)
    return CountMatrix(matrix, rows, columns, _merge_provenance(addends, rows, limits))


def _get_comparable_settings(counts: CountMatrix) -> dict[str, Any]:
    """Return the settings that all addends must have in common, by name."""
    config = counts.provenance.config
    return {
        **(config.context.to_json() if config.context else {}),
        # A line, a table row and a Python string are equivalent units.
        "documents": "line" if config.documents in ("row", "text", "record") else config.documents,
        "scale": config.scale,
        "lemmas": config.lemmas,
        "tags": config.tags,
        **counts.rows.tokenizer.to_json(),
    }


def _check_same_settings(addends: Sequence[CountMatrix]) -> None:
    expected = _get_comparable_settings(addends[0])
    for addend in addends[1:]:
        actual = _get_comparable_settings(addend)
        for name in expected | actual:
            if expected.get(name) != actual.get(name):
                raise DataError(
                    f"These counts differ in their settings: {name} is {expected.get(name)!r:.80} in one and "
                    f"{actual.get(name)!r:.80} in another. Count every corpus with the same settings."
                )


def _check_exact_sum(addends: Sequence[CountMatrix]) -> None:
    configs = [addend.provenance.config for addend in addends]
    vocabulary_digests = {(config.selection or _UNFILTERED).vocabulary for config in configs}
    has_common_vocabulary = len(vocabulary_digests) == 1 and None not in vocabulary_digests
    context = configs[0].context
    filters_contexts = context is not None and (context.min_count or 1) > 1
    if any(config.pruned for config in configs) and (filters_contexts or not has_common_vocabulary):
        raise DataError(
            "These counts were pruned to different vocabularies, so their sum would not be exact. Count each corpus "
            "with one fixed vocabulary (vocabulary= or --vocabulary), or with min_count=1."
        )
    if any(config.sampling and config.sampling.subsample for config in configs):
        raise DataError(
            "Subsampling depends on the frequencies in the whole corpus, so the sum of subsampled counts would "
            "not be exact. Count each corpus without subsample, or count all the files in one job."
        )
    if sum(addend.total for addend in addends) * addends[0].scale >= 0.99 * 2**63:
        raise DataError("The sum could exceed 2^63. Use a smaller window, or flat or linear weights.")


def _merge_vocabs(vocabs: Sequence[Vocab]) -> Vocab:
    """Return the union of `vocabs`, ordered by summed frequency."""
    lexicon = build_lexicon([])
    for vocab in vocabs:
        lexicon.merge(vocab.lexicon)
    return Vocab(sort_by_count(lexicon), tokenizer=vocabs[0].tokenizer)


def _concatenate_documents(vocabs: Sequence[Vocab]) -> tuple[Vocab, list[_IndexMap]]:
    """Return all documents in order, and each addend's column map. Numbered documents are renumbered."""
    names = [name for vocab in vocabs for name in vocab]
    if all(vocab.words == _number_documents(len(vocab)) for vocab in vocabs):
        names = _number_documents(len(names))
    lengths = np.concatenate([vocab.frequencies for vocab in vocabs])
    offsets = np.cumsum([len(vocab) for vocab in vocabs])
    column_maps = np.split(np.arange(len(names), dtype=np.uint32), offsets[:-1])
    return Vocab(names, lengths, vocabs[0].tokenizer), column_maps


def _number_documents(document_count: int) -> list[str]:
    return [str(index) for index in range(document_count)]


def _iter_mapped_blocks(
    addends: Sequence[CountMatrix], rows: Vocab, column_maps: Sequence[_IndexMap]
) -> Iterator[tuple[CsrBlock, _IndexMap, _IndexMap]]:
    """Yield each block of each addend with its row map and its column map."""
    for addend, column_map in zip(addends, column_maps, strict=True):
        row_map = rows.find_indices(addend.rows.lexicon)
        for block_rows, block in addend.block_matrix.iter_blocks():
            yield block, row_map[block_rows], column_map


def _sum_matrices(
    addends: Sequence[CountMatrix],
    rows: Vocab,
    column_count: int,
    column_maps: Sequence[_IndexMap],
    limits: ResourceLimits,
) -> BlockSparseMatrix:
    shape = (len(rows), column_count)
    cell_count = sum(addend.cells for addend in addends)
    on_disk_cell_count = sum(addend.cells for addend in addends if addend.block_matrix.on_disk)
    threads = limits.limit_threads(estimate_counting_thread_bytes(column_count)).threads
    mapped_blocks = _iter_mapped_blocks(addends, rows, column_maps)
    with start_execution(threads, "Aligning", cell_count) as execution:
        if estimate_merge_bytes(cell_count, on_disk_cell_count) < limits.get_available_bytes():
            return BlockSparseMatrix([CsrBlock(*_core.sum_to_block(execution, list(mapped_blocks), shape))])
        work_directory = WorkDirectory(limits.work_dir, "merge")
        for index, mapped_block in enumerate(mapped_blocks):
            with open_atomic(format_run_path(work_directory.path, index, index + 1, 0)) as temporary_path:
                _core.sum_to_run(execution, [mapped_block], shape, temporary_path)
    return merge_runs(LocalExecutor(limits), work_directory, shape)


def _merge_provenance(addends: Sequence[CountMatrix], rows: Vocab, limits: ResourceLimits) -> Provenance:
    configs = [addend.provenance.config for addend in addends]
    config = replace(configs[0], pruned=any(config.pruned for config in configs))
    # A filter describes the sum only if all addends used it, and it does not limit the size.
    selections = {config.selection and replace(config.selection, max_size=None) for config in configs}
    if len(selections) > 1 or (config.selection and config.selection.max_size):
        config = replace(config, selection=_UNFILTERED)
    summary = sum((addend.summary for addend in addends), Summary())
    # Dropped words are no longer known, so this is a lower bound.
    type_count = max(int(np.count_nonzero(rows.frequencies)), *(addend.summary.types for addend in addends))
    return Provenance(config, replace(summary, types=type_count), limits)
