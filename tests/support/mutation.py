"""Random mutations of files' bytes, and of saved files' settings and arrays."""

import copy
import re

import numpy as np

_FRAGMENTS = [
    *"()[]<>{}\"',;:|\t\r\n\\/#=-._ ",
    *["\n\n", "\0", "\ufeff", "é", "\u0301", "²", "٣", "字", "\u2028", "\x85"],
    *["0", "-1", "1e999", "nan", "9" * 10, "9" * 30, "9" * 5000, "4294967296", "1-2", "0.1", "_!", "(((", "-NONE-"],
]
_SETTING_VALUES = [None, True, -1, 0, 1, 3, 2**40, 0.5, "", "x", [], [0], {}]
_SPLIT_PATTERNS = (rb"(?<=\n)", rb"\b", rb"")  # lines, words and bytes
_TRUNCATION_PROBABILITY = 0.05


def mutate_bytes(content, rng):
    """Delete, replace, insert or duplicate a few bytes, words or lines."""
    for _ in range(rng.choice((1, 1, 2, 5))):
        segments = re.split(rng.choice(_SPLIT_PATTERNS), content)
        index = rng.randrange(len(segments))
        fragment = rng.choice(_FRAGMENTS).encode()
        segment = segments[index]
        replacements = [[], [fragment], [segment, fragment], [segment] * 2, [rng.choice(segments)], [rng.randbytes(1)]]
        stop = len(segments) if rng.random() < _TRUNCATION_PROBABILITY else index + 1
        segments[index:stop] = rng.choice(replacements)
        content = b"".join(segments)
    return content


def _mutate_setting(settings, rng):
    parent = settings
    key = rng.choice(list(parent))
    while isinstance(parent[key], dict) and parent[key] and rng.random() < 0.8:
        parent = parent[key]
        key = rng.choice(list(parent))
    if rng.random() < 0.2:
        del parent[key]
    else:
        parent[key] = rng.choice(_SETTING_VALUES)


def _mutate_array(arrays, rng):
    name = rng.choice(sorted(arrays))
    array = arrays[name].copy()
    if array.size:
        array.flat[rng.randrange(array.size)] = np.int64(rng.choice((-1, 0, 1, 7, 2**31))).astype(array.dtype)
    arrays[name] = rng.choice([array, array, array[1:], array.ravel(), array[..., :-1], array.astype(np.float64)])


def mutate_saved_file(saved, rng):
    """Return the settings and arrays of a `SavedFile`, with one of them changed."""
    settings = copy.deepcopy(saved.settings)
    arrays = dict(saved.arrays)
    if rng.random() < 0.5:
        _mutate_setting(settings, rng)
    else:
        _mutate_array(arrays, rng)
    return settings, arrays
