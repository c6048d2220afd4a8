"""Conversion of the phrases that users pass to words and word ids."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from compsem import _core
from compsem.corpus.tokenizer import Tokenizer
from compsem.corpus.vocab import build_lexicon
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import IndexArray
from compsem.vectors.space.search import NO_INDEX
from compsem.vectors.space.space import Space

log = logging.getLogger("compsem")

_MAX_PHRASES_CHECKED_FOR_INFLECTIONS = 9  # the check is per word, and larger batches are not typed by hand
_MIN_LEMMA_FREQUENCY_RATIO = 10

Phrase = str | Sequence[str]  # text, or its words


class PhraseType(NamedTuple):
    """A syntactic pattern such as adjective and noun.

    Attributes:
        word_count: The number of words.
        function_index: The position of the word that acts on the others.
    """

    word_count: int
    function_index: int


KINDS = {
    name: PhraseType(word_count=name.count("_") + 1, function_index=1 if name.startswith("subject") else 0)
    for name in _core.PHRASE_KINDS
}


class PhraseGroup(NamedTuple):
    """The phrases of one length.

    Attributes:
        phrase_indices: Their indices in the batch, of shape `(phrase_count,)`.
        word_ids: Their rows in the space, of shape `(phrase_count, phrase_length)`.
    """

    phrase_indices: IndexArray
    word_ids: IndexArray

    @property
    def phrase_length(self) -> int:
        """The number of words in each phrase."""
        return int(self.word_ids.shape[1])


class PhraseLookup(NamedTuple):
    """A batch of phrases as rows of a space.

    Attributes:
        groups: One nonempty group per phrase length, in ascending order.
        missing_words: The words that are unknown or have a zero vector. Their phrases are in no group.
    """

    groups: list[PhraseGroup]
    missing_words: list[str]


class TokenizedPhrases(NamedTuple):
    """Distinct phrases, as a corpus would contain them.

    Attributes:
        names: The tokens of each phrase, joined by spaces.
        lexicon: The distinct tokens.
        token_ids: The concatenated tokens of all phrases, as ids in `lexicon`.
        lengths: The number of tokens in each phrase.
    """

    names: list[str]
    lexicon: _core.Lexicon
    token_ids: IndexArray
    lengths: IndexArray


def check_phrase_list(phrases: Iterable[Phrase]) -> list[Any]:
    """Validate a `phrases` argument.

    Args:
        phrases: The argument.

    Returns:
        The phrases as a list, which is not copied if it is one.

    Raises:
        UsageError: If `phrases` is a string or is not iterable.
    """
    if isinstance(phrases, str) or not isinstance(phrases, Iterable):
        raise UsageError(f"phrases must be a list, such as ['old dog', 'red tape'], not {phrases!r:.60}.")
    return phrases if isinstance(phrases, list) else list(phrases)


def join_phrase(phrase: Phrase) -> str:
    """Convert a phrase to text.

    Args:
        phrase: A string or a sequence of words.

    Returns:
        The string itself, or the words joined by spaces.

    Raises:
        UsageError: If `phrase` is neither.
    """
    if isinstance(phrase, str):
        return phrase
    try:
        return " ".join(phrase)
    except TypeError:
        raise UsageError(f"A phrase must be a string or a list of words, not {phrase!r:.60}.") from None


def split_phrase(phrase: Phrase, space: Space) -> list[str]:
    """Convert a phrase to words.

    Args:
        phrase: A string or a sequence of words.
        space: The space whose tokenizer splits a string. A word of its vocabulary is never split.

    Returns:
        At least one word.

    Raises:
        DataError: If the phrase has no word.
        UsageError: If `phrase` is neither a string nor a sequence of strings.
    """
    text = join_phrase(phrase)
    if isinstance(phrase, str) and space.tokenizer.substitutions is not None:
        words = [text] if space.vocab.lexicon.get_id(text) is not None else space.tokenizer(text)
    elif isinstance(phrase, str):
        words = []
        for chunk in text.split():
            words += [chunk] if chunk in space else space.tokenizer(chunk)
    else:
        words = list(phrase)
    if not words:
        raise DataError(f"The phrase {text!r:.60} contains no word, or only stop words.")
    return words


def find_usable_word(space: Space, word: str) -> int:
    """Return the row of `word` in `space`, or `NO_INDEX` if it is unknown or its vector is zero."""
    word_id = space.vocab.find(word)
    if word_id is None or not space.index.norms[word_id] > 0:
        return NO_INDEX
    return word_id


def look_up_phrases(space: Space, phrases: list[Phrase], *, strict: bool) -> PhraseLookup:
    """Convert phrases to word ids, grouped by length.

    Args:
        space: The word vectors.
        phrases: Strings or sequences of words.
        strict: Whether a word without a vector is an error.

    Returns:
        The phrases whose words all have vectors, and the words that have none.

    Raises:
        UnknownWordError: If `strict` and a word is not in the vocabulary.
        DataError: If a phrase has no word, or if `strict` and a word's vector is zero.
    """
    # The core resolves the phrases that are spelled exactly as in the vocabulary, and gives the others length 0.
    word_ids, lengths = _core.encode_phrases(space.vocab.lexicon, phrases)
    starts = np.cumsum(lengths) - lengths
    if space.tokenizer.substitutions is not None:
        lengths[[isinstance(phrase, str) for phrase in phrases]] = 0  # their words may form a listed phrase
    missing_words = []
    appended_ids: list[int] = []
    for phrase_index in np.flatnonzero(lengths == 0).tolist():
        words = split_phrase(phrases[phrase_index], space)
        starts[phrase_index] = len(word_ids) + len(appended_ids)
        lengths[phrase_index] = len(words)
        for word in words:
            word_id = space.vocab.index(word) if strict else space.vocab.find(word)
            if word_id is None:
                missing_words.append(word)
            appended_ids.append(NO_INDEX if word_id is None else word_id)
    if appended_ids:
        word_ids = np.concatenate([word_ids, appended_ids]).astype(np.int64)

    is_known = word_ids != NO_INDEX
    is_usable = is_known & (space.index.norms[word_ids] > 0)
    zero_vector_words = [space.vocab[word_id] for word_id in word_ids[is_known & ~is_usable].tolist()]
    if strict and zero_vector_words:
        raise DataError(f"The vector of {zero_vector_words[0]!r} is zero, so it cannot be composed.")
    if strict and len(phrases) <= _MAX_PHRASES_CHECKED_FOR_INFLECTIONS and space.provenance.config.lemmas:
        _warn_of_inflections(space, word_ids)
    missing_words += zero_vector_words

    groups = []
    for length in np.flatnonzero(np.bincount(lengths)):
        phrase_indices = np.flatnonzero(lengths == length)
        positions = starts[phrase_indices, None] + np.arange(length)
        if missing_words:
            is_complete = is_usable[positions].all(axis=1)
            phrase_indices = phrase_indices[is_complete]
            positions = positions[is_complete]
        if len(phrase_indices):
            groups.append(PhraseGroup(phrase_indices, word_ids[positions]))
    return PhraseLookup(groups, list(dict.fromkeys(missing_words)))


def _warn_of_inflections(space: Space, word_ids: IndexArray) -> None:
    """Warn of forms that the lemmatizer missed, whose vectors come from very few occurrences."""
    vocab = space.vocab
    for word_id in word_ids.tolist():
        lemma = vocab.find_stem(vocab[word_id])
        if lemma and vocab.frequency(lemma) > _MIN_LEMMA_FREQUENCY_RATIO * vocab.frequencies[word_id]:
            log.warning("This space contains lemmas, and %r is rare in it. Did you mean %r?", vocab[word_id], lemma)


def tokenize_phrases(phrases: Iterable[Phrase], tokenizer: Tokenizer) -> TokenizedPhrases:
    """Tokenize phrases for a search in a corpus, and remove duplicates.

    Args:
        phrases: Strings or sequences of words.
        tokenizer: The tokenizer of the corpus.

    Returns:
        The distinct phrases, in order of first occurrence.

    Raises:
        DataError: If there is no phrase, or a phrase has no word.
    """
    texts = [join_phrase(phrase) for phrase in check_phrase_list(phrases)]
    if not texts:
        raise DataError("phrases is empty. List at least one phrase.")
    word_tokenizer = tokenizer.with_split("words" if tokenizer.split == "words" else "whitespace")
    words, encoded_tokens, token_counts = word_tokenizer.encode(texts)
    if 0 in token_counts:
        raise DataError(f"The phrase {texts[token_counts.index(0)]!r} contains no word.")
    token_ids = encoded_tokens.astype(np.int64)
    lengths = np.array(token_counts, np.int64)

    # One join and one split are several times as fast as a join per phrase. A phrase's last word ends with a newline.
    terminated_words = np.array([word + terminator for terminator in " \n" for word in words], object)
    terminated_ids = token_ids.copy()
    terminated_ids[np.cumsum(lengths) - 1] += len(words)
    names = "".join(terminated_words[terminated_ids].tolist()).split("\n")[:-1]
    if len(set(names)) < len(names):
        return tokenize_phrases(list(dict.fromkeys(names)), tokenizer)
    return TokenizedPhrases(names, build_lexicon(words), token_ids, lengths)
