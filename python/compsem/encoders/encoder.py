"""A transformer that reads batches of windows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem.encoders.spec import EncoderSpec
from compsem.encoders.windows import SubwordIds, Window, WindowLayout, group_by_length, split_into_windows
from compsem.numerics.arrays import IndexArray

MAX_WORD_LENGTH = 40  # characters; longer words are truncated
MAX_SUBWORDS_PER_WORD = 8
_PADDING_MULTIPLE = 8  # matrix products are compiled for each input length, so lengths are rounded up
_CPU_BATCH_SUBWORD_COUNT = 768
_GPU_BATCH_SUBWORD_COUNT = 4096  # its attention weights take about 1 GB


class WindowOutput(NamedTuple):
    """The encoder's output for one window, whose special tokens are at the first and the last position.

    Attributes:
        states: The embeddings, then the output of each layer, as tensors of shape `(subword, hidden_size)`.
        attention: For each layer, a tensor of shape `(head, source subword, target subword)`, if requested.
    """

    states: list[Any]
    attention: list[Any]


@dataclass(frozen=True, eq=False)
class Encoder:
    """A verified tokenizer and model, as `load_encoder` returns them.

    Attributes:
        spec: The description to save with a model that is trained on this encoder's output.
        tokenizer: The tokenizer of transformers.
        model: The model of transformers, in evaluation mode.
    """

    spec: EncoderSpec
    tokenizer: Any
    model: Any

    def __repr__(self) -> str:
        return f"<Encoder {self.spec.name}, {self.spec.layer_count} layers>"

    @property
    def head_count(self) -> int:
        """Number of attention heads, summed over the layers."""
        return self.spec.head_count

    @property
    def hidden_size(self) -> int:
        """Dimension of the states."""
        return self.spec.hidden_size

    def tokenize_words(self, words: Sequence[str], space_before: Sequence[bool]) -> SubwordIds:
        """Split words into subwords.

        Args:
            words: The words of a text.
            space_before: Whether each word starts the text or follows white space.

        Returns:
            For each word, from 1 to `MAX_SUBWORDS_PER_WORD` subword ids.
        """
        if not words:
            return []
        forms = [
            (" " if has_space else "") + word[:MAX_WORD_LENGTH]
            for word, has_space in zip(words, space_before, strict=True)
        ]
        distinct_forms = list(dict.fromkeys(forms))
        distinct_ids = self.tokenizer(distinct_forms, add_special_tokens=False)["input_ids"]
        ids_by_form = dict(zip(distinct_forms, distinct_ids, strict=True))
        return [ids_by_form[form][:MAX_SUBWORDS_PER_WORD] or [self.tokenizer.unk_token_id] for form in forms]

    def run_windows(self, windows: Sequence[Window], *, attention: bool = False) -> Iterator[tuple[int, WindowOutput]]:
        """Run the model over windows of any texts, in batches of similar length.

        Args:
            windows: Results of `split_into_windows`.
            attention: Whether to return attention weights.

        Yields:
            The index of a window and its output, the longest window first.
        """
        is_on_cpu = self.model.device.type == "cpu"
        max_subword_count = _CPU_BATCH_SUBWORD_COUNT if is_on_cpu else _GPU_BATCH_SUBWORD_COUNT
        for indices in group_by_length([len(window.ids) for window in windows], max_subword_count):
            outputs = self._run_batch([windows[index] for index in indices], attention)
            yield from zip(indices, outputs, strict=True)

    def _embed(self, sequences: list[list[int]], padded_length: int) -> Any:
        """Add the special tokens and the padding, and look up the embeddings."""
        import torch

        rows = []
        for ids in sequences:
            row = [self.tokenizer.cls_token_id, *ids, self.tokenizer.sep_token_id]
            rows.append(row + [self.tokenizer.pad_token_id] * (padded_length - len(row)))
        return self.model.get_input_embeddings()(torch.tensor(rows, device=self.model.device))

    def _run_batch(self, windows: list[Window], attention: bool) -> list[WindowOutput]:
        import torch

        lengths = [len(window.ids) + 2 for window in windows]
        padded_length = max(lengths) + -max(lengths) % _PADDING_MULTIPLE
        mask = torch.arange(padded_length) < torch.tensor(lengths)[:, None]
        with torch.no_grad():
            embeddings = self._embed([window.ids for window in windows], padded_length)
            variant_embeddings = self._embed([window.variant_ids for window in windows], padded_length)
            output = self.model(
                inputs_embeds=(embeddings + variant_embeddings) / 2,
                attention_mask=mask.to(self.model.device),
                output_attentions=attention,
                output_hidden_states=True,
            )
        layer_states = [*output.hidden_states[:-1], output.last_hidden_state]
        return [
            WindowOutput(
                [states[row, :length] for states in layer_states],
                [weights[row, :, :length, :length] for weights in output.attentions or ()],
            )
            for row, length in enumerate(lengths)
        ]

    def compute_word_states(self, texts: Sequence[SubwordIds]) -> list[NDArray[np.float16]]:
        """Compute the last layer's pooled state of every word.

        Args:
            texts: For each text, the result of `tokenize_words`.

        Returns:
            For each text, an array of shape `(word_count, hidden_size)`.
        """
        text_states = [np.empty((len(text), self.hidden_size), np.float16) for text in texts]
        windows = []
        destinations = []
        for text, states in zip(texts, text_states, strict=True):
            for window in split_into_windows(text, WindowLayout()):
                windows.append(window)
                destinations.append(states[window.center])
        for index, output in self.run_windows(windows):
            window = windows[index]
            words = np.arange(window.center.start, window.center.stop)
            destinations[index][:] = pool_word_states(output.states[-1], window, words).cpu().numpy()
        return text_states


def pool_word_states(subword_states: Any, window: Window, words: IndexArray) -> Any:
    """Average the states of each word's first and last subword, and scale them to a spread of about 1.

    Args:
        subword_states: One layer's output for `window`, of shape `(subword, hidden_size)`.
        window: The window.
        words: Indices into the text of words in the window.

    Returns:
        A float32 tensor of shape `(len(words), hidden_size)`.
    """
    first_subwords, last_subwords = window.find_subwords(words)
    states = subword_states[first_subwords].float() + subword_states[last_subwords].float()
    # A few of a transformer's dimensions are far larger than the rest, so scale by the median and clip.
    magnitudes = states.detach().abs().cpu().numpy()
    scale = 1.5 * np.median(magnitudes, axis=1, keepdims=True) + 1e-9
    return (states / states.new_tensor(scale)).clip(-4, 4)
