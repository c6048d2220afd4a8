"""A frozen transformer's states as the word vectors of trees."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from compsem.encoders import Encoder, EncoderSpec, load_matching_encoder
from compsem.encoders.sentences import compute_sentence_states
from compsem.encoders.windows import SubwordIds
from compsem.errors import StrPath
from compsem.neural.data.collation import EncodedExample

# An encoder was trained on running text, so the spacing and the quotes of a treebank's tokens are restored.
_ATTACHED_TO_PREVIOUS = re.compile(r"[.,;:!?%)\]}]+|''|n't|'(?:s|m|d|re|ve|ll)?", re.IGNORECASE)
_ATTACHED_TO_NEXT = frozenset(["(", "[", "{", "``", "`", "$"])
_PLAIN_QUOTES = {"``": '"', "''": '"', "`": "'"}


@dataclass(frozen=True)
class WordEncoder:
    """A model's reference to its encoder, whose weights are loaded on first use and are not saved with the model.

    Attributes:
        spec: Identifies the encoder.
        source: Name or directory of a copy of it. `None` loads it by its own name.
        cache_directory: A directory that keeps computed states, or `None`.
    """

    spec: EncoderSpec
    source: StrPath | None = None
    cache_directory: StrPath | None = None

    def load(self, device: torch.device) -> Encoder:
        """Load and verify the encoder, or return it if it is in memory."""
        return load_matching_encoder(self.spec, self.source, str(device))

    def attach_states(self, examples: Sequence[EncodedExample], device: torch.device) -> list[EncodedExample]:
        """Return `examples` with their `word_states`. Each distinct sentence is encoded once, by itself."""
        if not examples:
            return []
        encoder = self.load(device)
        sentences = list(dict.fromkeys(tuple(tree.words) for example in examples for tree in example.trees))
        subword_ids = [tokenize_sentence(encoder, words) for words in sentences]
        sentence_states = compute_sentence_states(encoder, subword_ids, self.cache_directory)
        states_by_sentence = dict(zip(sentences, sentence_states, strict=True))
        attached = []
        for example in examples:
            states = [states_by_sentence[tuple(tree.words)] for tree in example.trees]
            attached.append(example._replace(word_states=states[0] if len(states) == 1 else np.concatenate(states)))
        return attached


def tokenize_sentence(encoder: Encoder, words: Sequence[str]) -> SubwordIds:
    """Return the subwords of each of a tree's `words`."""
    space_before = [
        index == 0 or not (_ATTACHED_TO_PREVIOUS.fullmatch(word) or words[index - 1] in _ATTACHED_TO_NEXT)
        for index, word in enumerate(words)
    ]
    return encoder.tokenize_words([_PLAIN_QUOTES.get(word, word) for word in words], space_before)
