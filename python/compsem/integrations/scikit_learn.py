"""tf-idf, LSA and text vectors as a scikit-learn transformer."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from compsem.corpus.corpus import Corpus
from compsem.corpus.tokenizer import CURRENT_TOKEN_RULES
from compsem.corpus.word_lists import PhraseList
from compsem.errors import DataError, StrPath, UsageError
from compsem.runtime.validation import check_choice, check_instance, check_integer, import_optional
from compsem.storage.serialization import read_file, translate_content_errors
from compsem.vectors.build import build
from compsem.vectors.cooccurrence.contexts import ByDocument
from compsem.vectors.cooccurrence.counting import count
from compsem.vectors.space.documents import DocumentSpace, load_space
from compsem.vectors.space.space import Space
from compsem.vectors.space.text_embedder import as_text_corpus

import_optional("sklearn", "sklearn", "Vectorizer")

from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402


class Vectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Convert texts to tf-idf rows, to LSA vectors, or to the vectors of `Space.embed_texts`.

    The input `X` is an iterable of strings or of token lists, or an array or data frame with one column of those.

    Args:
        dim: Number of LSA dimensions. `None` gives sparse tf-idf. With `"embedding"` and no `space`, the
            dimensions of the word vectors, by default as in `build`.
        method: `"tfidf"`, or `"embedding"` for `Space.embed_texts`.
        space: For `"embedding"`, a dense space or the path of a saved one, whose tokenizer reads the texts. By default
            `fit` builds a space with subwords from the texts.
        ngram_range: For `"tfidf"`, the minimum and maximum number of consecutive words in a feature.
        preset: The tf-idf variant, as in `Counts.tfidf`.
        min_count: Keep the words that occur at least this often.
        max_size: Of those, keep at most this many, most frequent first.
        lowercase: Whether to lowercase strings.
        stop_words: Words to drop, or the language of a built-in list, such as `"english"`.
        phrases: Sequences of words to join into single tokens: strings, or the result of `find_collocations`.
        numbers: `"keep"`, `"drop"`, or `"mask"` as `0`.
        hyphens: `"split"` hyphenated words, or `"keep"` them whole.
        language: A code such as `"fr"`, for that language's elision and casing.
        token_rules: 2, or 1 for the tokens of compsem 0.3.0.
        seed: Seed of the SVD.
        threads: Number of threads. `None` uses all cores.

    Attributes:
        space_: The fitted `DocumentSpace`, or for `"embedding"` the space of words.

    Examples:
        >>> import compsem as cs
        >>> cs.Vectorizer().fit_transform(["red fox", "red hen"]).shape
        (2, 3)
    """

    def __init__(
        self,
        dim: int | None = None,
        *,
        method: str = "tfidf",
        space: Space | StrPath | None = None,
        ngram_range: tuple[int, int] = (1, 1),
        preset: str = "sklearn",
        min_count: int = 1,
        max_size: int | None = None,
        lowercase: bool = True,
        stop_words: Iterable[str] | str = (),
        phrases: PhraseList = (),
        numbers: str = "keep",
        hyphens: str = "split",
        language: str | None = None,
        token_rules: int = CURRENT_TOKEN_RULES,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.dim = dim
        self.method = method
        self.space = space
        self.ngram_range = ngram_range
        self.preset = preset
        self.min_count = min_count
        self.max_size = max_size
        self.lowercase = lowercase
        self.stop_words = stop_words
        self.phrases = phrases
        self.numbers = numbers
        self.hyphens = hyphens
        self.language = language
        self.token_rules = token_rules
        self.seed = seed
        self.threads = threads

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        """Learn the vocabulary, the idf and, with `dim`, the SVD; or for `"embedding"`, the word vectors.

        Args:
            X: The texts.
            y: Ignored.

        Returns:
            This transformer.

        Raises:
            UsageError: If `X` has more than one column, or a parameter has no effect on `method`.
            DataError: If the texts have too few words for `min_count` or `dim`.
        """
        is_embedding = check_choice("method", self.method, ("tfidf", "embedding")) == "embedding"
        self._check_parameters(is_embedding)
        corpus = Corpus.from_texts(
            _extract_texts(X),
            lowercase=self.lowercase,
            stop_words=self.stop_words or (),
            phrases=self.phrases,
            numbers=self.numbers,
            hyphens=self.hyphens,
            language=self.language,
            token_rules=self.token_rules,
        )
        if is_embedding:
            self.space_: Space = self._fit_word_space(corpus)
            return self
        self.tokenizer_ = corpus.tokenizer
        counts = count(
            self._add_ngrams(corpus),
            ByDocument(),
            min_count=self.min_count,
            max_size=self.max_size,
            threads=self.threads,
        )
        weights = counts.tfidf(self.preset)
        self.space_ = weights if self.dim is None else weights.svd(self.dim, seed=self.seed)
        return self

    def fit_transform(self, X: Iterable[Any], y: object = None) -> Any:
        """Call `fit`, and return the vectors of `X` as `transform` would."""
        texts = _extract_texts(X)
        if self.method == "embedding":
            texts = list(texts)  # an iterator could be read only once
            return self.fit(texts).transform(texts)
        return self.fit(texts)._get_document_space().documents.vectors.copy()

    def transform(self, X: Iterable[Any]) -> Any:
        """Compute the vectors of texts. Unknown words are dropped, unless subwords infer them.

        Args:
            X: The texts.

        Returns:
            SciPy CSR of shape `(text_count, word_count)`, or with `dim` or `"embedding"` an array of shape
            `(text_count, dim)`.

        Raises:
            NotFittedError: If `fit` has not been called.
            UsageError: If `X` has more than one column.
        """
        check_is_fitted(self)
        if self.method == "embedding":
            return self.space_.embed_texts(as_text_corpus(_extract_texts(X)), threads=self.threads)
        corpus = Corpus.from_texts(_extract_texts(X))
        if tuple(self.ngram_range) != (1, 1):
            split = corpus.tokenizer.split if corpus.tokenizer.is_pretokenized else self.tokenizer_.split
            corpus = self._add_ngrams(corpus.with_tokenizer(self.tokenizer_.with_split(split)))
        return self._get_document_space().fold_in(corpus, threads=self.threads)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the name of each output column: its words, or `lsa0` or `embedding0` and so on."""
        check_is_fitted(self)
        if self.space_.is_sparse:
            return np.array(self.space_.words, object)
        prefix = "embedding" if self.method == "embedding" else "lsa"
        return np.array([f"{prefix}{index}" for index in range(self.space_.dim)], object)

    def _check_parameters(self, is_embedding: bool) -> None:
        if not isinstance(self.ngram_range, tuple | list) or len(self.ngram_range) != 2:
            raise UsageError(f"ngram_range must be a pair such as (1, 2), not {self.ngram_range!r:.60}.")
        min_length = check_integer("ngram_range[0]", self.ngram_range[0])
        max_length = check_integer("ngram_range[1]", self.ngram_range[1], min_length)
        if is_embedding and max_length > 1:
            raise UsageError('ngram_range has no effect on method="embedding". Omit it, or list phrases.')
        if self.space is not None and (not is_embedding or self.dim is not None):
            raise UsageError('space needs method="embedding", and determines dim. Set method, and omit dim.')

    def _fit_word_space(self, corpus: Corpus) -> Space:
        if isinstance(self.space, str | os.PathLike):
            return _load_word_space(self.space)
        if self.space is not None:
            check_instance("space", self.space, Space)
            return self.space
        return build(
            corpus,
            self.dim,
            min_count=self.min_count,
            max_size=self.max_size,
            subwords=True,
            seed=self.seed,
            threads=self.threads,
        )

    def _get_document_space(self) -> DocumentSpace:
        assert isinstance(self.space_, DocumentSpace)
        return self.space_

    def _add_ngrams(self, corpus: Corpus) -> Corpus:
        """Return a corpus whose tokens are the word n-grams of `corpus`, after its stop words are dropped."""
        min_length, max_length = self.ngram_range
        if max_length == 1:
            return corpus
        return Corpus.from_texts(_NgramDocuments(corpus, min_length, max_length))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


@dataclass(frozen=True)
class _NgramDocuments:
    """The word n-grams of each document, joined by spaces. They are streamed, and can be read again."""

    corpus: Corpus
    min_length: int
    max_length: int

    def __iter__(self) -> Iterator[list[str]]:
        for words in self.corpus:
            ngrams: list[str] = []
            for length in range(self.min_length, min(self.max_length, len(words)) + 1):
                shifted_words = [words[offset:] for offset in range(length)]
                ngrams += words if length == 1 else map(" ".join, zip(*shifted_words, strict=False))
            yield ngrams


def _load_word_space(path: StrPath) -> Space:
    saved = read_file(path)
    if saved.kind != "space":
        raise DataError(f"{path} holds {saved.kind!r}, and space must name a saved space.")
    with translate_content_errors(path):
        return load_space(saved)


def _extract_texts(X: Iterable[Any]) -> Iterable[Any]:
    """Unwrap a one-column table. Iterating over it would give one-token documents, or a data frame's column name."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) != 2:
        return X
    if shape[1] != 1:
        raise UsageError(
            f"X has shape {shape}, expected one column of texts. Select that column, or pass tokens as a list of lists."
        )
    return list(np.asarray(X, dtype=object)[:, 0])
