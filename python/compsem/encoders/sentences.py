"""Contextual states of the words of many short texts, computed in batches and optionally cached on disk."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from compsem.encoders.encoder import Encoder
from compsem.encoders.windows import SubwordIds, group_by_length
from compsem.errors import DataError, StrPath, translate_os_errors
from compsem.runtime.progress import ProgressTask
from compsem.storage.serialization import read_file, write_file_atomically
from compsem.storage.work_directory import compute_digest

_CHUNK_SENTENCE_COUNT = 2048  # in one file of the cache
_PROGRESS_SUBWORD_COUNT = 4096  # between updates of the progress bar
_CACHE_KIND = "states"

type WordStates = NDArray[np.float16]  # (word_count, hidden_size)


def compute_sentence_states(
    encoder: Encoder, sentences: Sequence[SubwordIds], cache_directory: StrPath | None = None
) -> list[WordStates]:
    """Compute `encoder.compute_word_states` for each sentence, in batches of sentences of similar length.

    Args:
        encoder: The encoder.
        sentences: For each sentence, the result of `encoder.tokenize_words`.
        cache_directory: A directory that keeps the states for later calls with the same encoder and sentences. It is
            created if needed. An interrupted call continues from it.

    Returns:
        For each sentence, an array of shape `(word_count, hidden_size)`.

    Raises:
        FileError: If `cache_directory` cannot be written.
    """
    if cache_directory is not None:
        with translate_os_errors(cache_directory):
            Path(cache_directory).mkdir(parents=True, exist_ok=True)
    sentence_states: list[WordStates] = []
    with ProgressTask("Encoding", len(sentences), "sentences") as progress:
        for chunk in itertools.batched(sentences, _CHUNK_SENTENCE_COUNT):
            path = None
            if cache_directory is not None:
                path = Path(cache_directory, f"{compute_digest([encoder.spec.fingerprint, chunk])}.states")
            states = _read_cached_states(path)
            if states is None:
                states = _encode_chunk(encoder, chunk, progress)
                if path is not None:
                    write_file_atomically(path, _CACHE_KIND, {}, {"states": states.view(np.uint16)})
            else:
                progress.advance(len(chunk))
            sentence_states += _split_by_sentence(states, chunk)
    return sentence_states


def _read_cached_states(path: Path | None) -> WordStates | None:
    """Return the states in `path`, or `None` if the file is absent or damaged."""
    if path is None or not path.exists():
        return None
    try:
        return read_file(path).arrays["states"].view(np.float16)
    except (DataError, KeyError):
        return None


def _split_by_sentence(states: WordStates, sentences: Sequence[SubwordIds]) -> list[WordStates]:
    return np.split(states, np.cumsum([len(sentence) for sentence in sentences[:-1]], dtype=np.int64))


def _encode_chunk(encoder: Encoder, sentences: Sequence[SubwordIds], progress: ProgressTask) -> WordStates:
    """Return the states of all the words of `sentences`, in order."""
    states = np.empty((sum(map(len, sentences)), encoder.hidden_size), np.float16)
    outputs = _split_by_sentence(states, sentences)
    lengths = [sum(map(len, sentence)) for sentence in sentences]
    for indices in group_by_length(lengths, _PROGRESS_SUBWORD_COUNT):
        batch_states = encoder.compute_word_states([sentences[index] for index in indices])
        for index, sentence_states in zip(indices, batch_states, strict=True):
            outputs[index][:] = sentence_states
        progress.advance(len(indices))
    return states
