"""Saving and loading a sparse matrix, as one file or as a directory of blocks."""

import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from compsem.errors import StrPath, translate_os_errors
from compsem.numerics.arrays import NamedArrays
from compsem.runtime.memory_estimates import BLOCK_CELLS
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.sparse.csr_block import CsrBlock, RowBlock, StoredBlock, format_block_name
from compsem.storage import serialization
from compsem.storage.atomic_write import MANIFEST_NAME, open_atomic


def save_with_matrix(
    path: StrPath, kind: str, settings: dict[str, Any], arrays: NamedArrays, matrix: BlockSparseMatrix
) -> None:
    """Save an object that holds a sparse matrix, replacing `path` atomically.

    A matrix of one block in memory gives one file. Any other gives a directory of blocks, with a manifest
    that is written last.

    Args:
        path: Output path.
        kind: The kind of object, which selects its loader.
        settings: JSON-serializable header.
        arrays: The object's other arrays.
        matrix: The matrix.
    """
    with open_atomic(path) as target:
        if not matrix.on_disk and len(matrix.row_blocks) == 1:
            serialization.write_file(target, kind, settings, arrays | matrix.to_block().to_arrays())
            return
        target.mkdir()
        manifest_rows = [
            [block.row_count, block.cell_count, block.checksum, block.path.stat().st_size]
            for block in _write_block_files(matrix, target)
        ]
        manifest_arrays = arrays | {"blocks": np.array(manifest_rows, np.int64)}
        serialization.write_file(target / MANIFEST_NAME, kind, settings, manifest_arrays)


def _write_block_files(matrix: BlockSparseMatrix, directory: Path) -> list[StoredBlock]:
    stored_blocks = []
    for start, block in zip(matrix.row_offsets, matrix.row_blocks, strict=False):
        if isinstance(block, StoredBlock) and block.first_row is None:
            stored_blocks.append(_link_block(block, directory / format_block_name(start, start + block.row_count)))
            continue
        for chunk in block.load().split_rows(BLOCK_CELLS):
            stored_blocks.append(chunk.write_file(directory, start))
            start += chunk.row_count
    return stored_blocks


def _link_block(block: StoredBlock, path: Path) -> StoredBlock:
    """Block files are immutable, so a hard link is equivalent to a copy."""
    try:
        os.link(block.path, path)
    except OSError:
        shutil.copyfile(block.path, path)
    return replace(block, path=path)


def load_matrix(saved: serialization.SavedFile, shape: tuple[int, int], dtype: DTypeLike) -> BlockSparseMatrix:
    """Load the matrix that `save_with_matrix` saved. Blocks in a directory are read when they are used.

    Args:
        saved: The file, or the manifest of the directory.
        shape: Expected shape.
        dtype: Expected type of the values.

    Returns:
        The matrix.

    Raises:
        ValueError: If a block is missing, or the shape or type is not the expected one.
    """
    load_blocks = _load_directory_blocks if "blocks" in saved.arrays else _load_file_blocks
    matrix = BlockSparseMatrix(load_blocks(saved, shape[1]))
    if matrix.shape != shape:
        raise ValueError(f"matrix has shape {matrix.shape}, expected {shape}")
    actual_dtype = matrix.row_blocks[0].load().values.dtype
    if actual_dtype != dtype:
        raise ValueError(f"matrix has dtype {actual_dtype}, expected {np.dtype(dtype)}")
    return matrix


def _load_file_blocks(saved: serialization.SavedFile, column_count: int) -> list[RowBlock]:
    """Load the matrix in a single file. A large memory-mapped one is split, so that it can be streamed."""
    block = CsrBlock.from_arrays(saved.arrays, column_count)
    if not saved.mapped or block.cell_count <= BLOCK_CELLS:
        block.check_structure()
        return [block.widen_values()]
    path = saved.path.absolute()
    blocks: list[RowBlock] = []
    start = 0
    for chunk in block.split_rows(BLOCK_CELLS):
        blocks.append(
            StoredBlock(path, chunk.row_count, chunk.cell_count, column_count, saved.checksum, first_row=start)
        )
        start += chunk.row_count
    return blocks


def _load_directory_blocks(manifest: serialization.SavedFile, column_count: int) -> list[RowBlock]:
    blocks: list[RowBlock] = []
    start = 0
    for row_count, cell_count, checksum, file_size in manifest.arrays["blocks"].tolist():
        path = manifest.path.absolute().with_name(format_block_name(start, start + row_count))
        with translate_os_errors(path):
            if not path.exists() or path.stat().st_size != file_size:
                raise ValueError(f"its block {path.name} is missing or cut off")
        blocks.append(StoredBlock(path, row_count, cell_count, column_count, checksum))
        start += row_count
    return blocks
