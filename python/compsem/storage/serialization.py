"""The saved-file format: safetensors with a format version, a kind, JSON settings and a checksum."""

import json
import math
import mmap
import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from compsem import _core
from compsem.errors import DataError, StrPath, translate_os_errors
from compsem.numerics.arrays import NamedArrays
from compsem.storage.atomic_write import MANIFEST_NAME, open_atomic

FORMAT_VERSION = 1

_CHECKSUM_CHUNK_BYTES = 1 << 25
_DTYPES = {"U8": "u1", "U16": "<u2", "U32": "<u4", "U64": "<u8", "I64": "<i8", "F32": "<f4", "F64": "<f8"}


@dataclass(frozen=True)
class SavedFile:
    """The contents of one saved file.

    Attributes:
        path: The file, which for a directory is its manifest.
        kind: What the file holds, such as `"space"`.
        settings: The JSON settings.
        arrays: The arrays by name.
        checksum: CRC-32 of the kind, the settings, the layout and the arrays.
        mapped: Whether the arrays are views of the memory-mapped file.
    """

    path: Path
    kind: str
    settings: dict[str, Any]
    arrays: NamedArrays
    checksum: int
    mapped: bool


class _ArrayLayout(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    shape: list[int]

    @property
    def byte_count(self) -> int:
        return self.dtype.itemsize * math.prod(self.shape)


def _compute_checksum(
    kind: str, settings_json: str, arrays: Mapping[str, NDArray[Any]], mapping: mmap.mmap | None = None
) -> int:
    layout = [(name, arrays[name].dtype.name, arrays[name].shape) for name in sorted(arrays)]
    checksum = _core.crc32(np.frombuffer(json.dumps([kind, settings_json, layout]).encode(), np.uint8), 0)
    for name in sorted(arrays):
        data = arrays[name].reshape(-1).view(np.uint8)
        for start in range(0, len(data), _CHECKSUM_CHUNK_BYTES):
            checksum = _core.crc32(data[start : start + _CHECKSUM_CHUNK_BYTES], checksum)
            # Pages of a mapped file count against the memory budget until they are released.
            if mapping is not None and len(data) > _CHECKSUM_CHUNK_BYTES and hasattr(mmap, "MADV_DONTNEED"):
                mapping.madvise(mmap.MADV_DONTNEED)
    return checksum


def write_file(path: Path, kind: str, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> int:
    """Write a new saved file in place, and return its checksum. To replace a file, use `write_file_atomically`."""
    tensors = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    settings_json = json.dumps(settings)
    checksum = _compute_checksum(kind, settings_json, tensors)
    metadata = {
        "format": "compsem",
        "version": str(FORMAT_VERSION),
        "kind": kind,
        "settings": settings_json,
        "checksum": str(checksum),
    }
    # safetensors creates files that only their owner can read. An empty file shows the default mode.
    path.touch()
    default_mode = stat.S_IMODE(path.stat().st_mode)
    try:
        save_file(tensors, path, metadata)
    except SafetensorError as error:
        if match := re.search(r"os error (\d+)", str(error)):
            raise OSError(int(match[1]), os.strerror(int(match[1]))) from None
        raise OSError(str(error)) from None
    path.chmod(default_mode)
    return checksum


def write_file_atomically(
    path: StrPath, kind: str, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> int:
    """Write or replace a saved file, and return its checksum.

    Raises:
        FileError: If `path` cannot be written. A previous file is then intact.
    """
    with open_atomic(path) as temporary:
        return write_file(temporary, kind, settings, arrays)


def make_damage_error(path: StrPath, problem: object) -> DataError:
    """Make the error for a saved file that is damaged, where `problem` is a clause that says how."""
    return DataError(f"{os.fspath(path)} is damaged: {problem}. Copy it again, or rebuild it.")


def is_saved_file(path: StrPath) -> bool:
    """Return whether `path` is a directory or starts like a safetensors file, unlike other tools' formats."""
    if os.path.isdir(path):
        return True
    with translate_os_errors(path):
        if not stat.S_ISREG(os.stat(path).st_mode):  # reading from a pipe would consume its data
            return False
        with open(path, "rb") as file:
            prefix = file.read(10)
    return prefix[4:] == b'\0\0\0\0{"'


def _locate_header_file(path: StrPath) -> Path:
    path = Path(path)
    if not path.is_dir():
        return path
    if not (path / MANIFEST_NAME).exists():
        raise DataError(f"{path} is a directory without {MANIFEST_NAME}. Name a space or counts that compsem saved.")
    return path / MANIFEST_NAME


def read_kind(path: StrPath) -> str:
    """Read the kind of a saved file or directory from its header alone. It raises what `read_file` raises."""
    with translate_os_errors(path):
        metadata, _ = _read_header(_locate_header_file(path))
    return metadata.get("kind", "")


def read_file(path: StrPath, *, mapped: bool = False, verify: bool = True) -> SavedFile:
    """Read a saved file, or the manifest of a saved directory.

    Args:
        path: The file or directory.
        mapped: Return the arrays as views of the memory-mapped file.
        verify: Compare the checksum with the contents.

    Raises:
        DataError: If the file is damaged, is not compsem's, or has a newer format version.
        FileError: If the file cannot be read.
    """
    path = _locate_header_file(path)
    with translate_os_errors(path), open(path, "rb") as file:
        metadata, layouts = _read_header(path)
        offset = os.fstat(file.fileno()).st_size - sum(layout.byte_count for layout in layouts)
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mapped else None
        arrays: NamedArrays = {}
        for layout in layouts:
            element_count = math.prod(layout.shape)
            if mapping is not None and offset % layout.dtype.itemsize == 0:
                elements = np.frombuffer(mapping, layout.dtype, element_count, offset)
            else:
                file.seek(offset)
                elements = np.fromfile(file, layout.dtype, element_count)
            arrays[layout.name] = elements.reshape(layout.shape)
            offset += layout.byte_count
    kind = metadata.get("kind", "")
    settings_json = metadata.get("settings", "")
    checksum = metadata.get("checksum", "")
    if verify and str(_compute_checksum(kind, settings_json, arrays, mapping)) != checksum:
        raise make_damage_error(path, "its checksum does not match its contents")
    with translate_content_errors(path):
        return SavedFile(path, kind, dict(json.loads(settings_json)), arrays, int(checksum), mapped)


def _read_header(path: Path) -> tuple[dict[str, str], list[_ArrayLayout]]:
    """Read the metadata, and the layout of each array in file order."""
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            tensors = [(name, file.get_slice(name)) for name in file.offset_keys()]
            entries = [(name, tensor.get_dtype(), tensor.get_shape()) for name, tensor in tensors]
    except SafetensorError:
        if is_saved_file(path):
            raise make_damage_error(path, "it is truncated, or its header cannot be read") from None
        metadata = {}
    if metadata.get("format") != "compsem":
        raise DataError(
            f"{path} is not a file that compsem saved, or it is damaged. "
            "For word2vec, GloVe or fastText vectors, use read_vectors."
        )
    with translate_content_errors(path):
        version = int(metadata["version"])
    if version > FORMAT_VERSION:
        raise DataError(
            f"{path} has format version {version}, and this compsem reads up to {FORMAT_VERSION}. Upgrade compsem."
        )
    with translate_content_errors(path):
        return metadata, [_ArrayLayout(name, np.dtype(_DTYPES[dtype]), shape) for name, dtype, shape in entries]


@contextmanager
def translate_content_errors(path: StrPath) -> Iterator[None]:
    """Report the exceptions that inconsistent settings or arrays cause in the block as a damaged file."""
    try:
        yield
    except KeyError as error:
        raise make_damage_error(path, f"{error} is missing") from None
    except (IndexError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise make_damage_error(path, error) from None


def get_checked_array(arrays: Mapping[str, Any], name: str, dtype: type, shape: tuple[int, ...]) -> NDArray[Any]:
    """Return the saved array `name`, or raise `ValueError` unless it has `dtype` and `shape`."""
    array: NDArray[Any] = arrays[name]
    if array.dtype != dtype or array.shape != shape:
        raise ValueError(f"{name} is {array.dtype} of shape {array.shape}, expected {np.dtype(dtype)} of {shape}")
    return array


def is_memory_mapped(array: NDArray[Any]) -> bool:
    """Return whether `array` is a view of a file that `read_file` mapped, whose pages take memory once read."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return isinstance(getattr(owner, "obj", owner), mmap.mmap)
