"""The token stream of a comparison, in a work file unless it is small."""

from collections.abc import Iterable, Iterator

import numpy as np

from compsem import _core
from compsem.analysis.targets import TokenArray
from compsem.corpus.tokenizer import WORD_ID_MASK
from compsem.errors import translate_os_errors
from compsem.runtime.memory_estimates import TOKEN_ID_BYTES
from compsem.storage.work_directory import WorkDirectory

TOKEN_FILE_NAME = "tokens"

_MAX_RESIDENT_TOKENS = 1 << 21
_BATCH_SIZE = 1 << 20


class TokenStore:
    """Lexicon ids with document-start flags. The work directory lasts as long as this object needs it.

    Args:
        directory: The directory of the file `TOKEN_FILE_NAME`.
        token_count: The number of tokens in that file.

    Attributes:
        stream: The tokens, for the core.
    """

    def __init__(self, directory: WorkDirectory, token_count: int) -> None:
        self._directory = directory
        self._token_count = token_count
        self._resident_tokens: TokenArray | None = None
        self.stream = _core.TokenStream(directory.path / TOKEN_FILE_NAME, token_count)
        if token_count <= _MAX_RESIDENT_TOKENS:
            self._resident_tokens = self.read_range(0, token_count)
            self.stream = _core.TokenStream.from_array(self._resident_tokens)
            directory.close()

    @classmethod
    def from_batches(cls, batches: Iterable[TokenArray], work_dir: str | None) -> "TokenStore":
        """Store the concatenation of `batches` below `work_dir`."""
        directory = WorkDirectory(work_dir, "comparison")
        path = directory.path / TOKEN_FILE_NAME
        with translate_os_errors(path), open(path, "wb") as file:
            byte_count = sum(file.write(batch.data) for batch in batches)
        return cls(directory, byte_count // TOKEN_ID_BYTES)

    def __len__(self) -> int:
        return self._token_count

    def read_range(self, start: int, stop: int) -> TokenArray:
        """Read the tokens from `start` up to `stop` or the end of the stream."""
        if self._resident_tokens is not None:
            return self._resident_tokens[start:stop]
        path = self._directory.path / TOKEN_FILE_NAME
        with translate_os_errors(path):
            return np.fromfile(path, np.uint32, min(stop, len(self)) - start, offset=TOKEN_ID_BYTES * start)

    def iter_batches(self, start: int, stop: int) -> Iterator[TokenArray]:
        """Read the tokens from `start` up to `stop`, a few megabytes at a time."""
        for batch_start in range(start, stop, _BATCH_SIZE):
            yield self.read_range(batch_start, min(batch_start + _BATCH_SIZE, stop))

    def recount_words(self, lexicon: _core.Lexicon) -> _core.Lexicon:
        """Return the words of `lexicon`, with the same ids and with their counts in this stream."""
        counts = np.zeros(len(lexicon), np.int64)
        for batch in self.iter_batches(0, len(self)):
            counts += np.bincount(batch & WORD_ID_MASK, minlength=len(lexicon))
        return _core.Lexicon.from_arrays(*lexicon.get_word_arrays(), counts)
