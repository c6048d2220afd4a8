"""What the models of sentences and of pairs share beyond tensors: encoding, scoring and saving."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from compsem.corpus.vocab import Vocab
from compsem.encoders import EncoderSpec
from compsem.errors import StrPath, UsageError
from compsem.neural.config import Settings, Task
from compsem.neural.data.collation import NO_TARGETS, EncodedExample, ExampleBatch
from compsem.neural.data.example_reader import ExampleReader, ExampleSource
from compsem.neural.data.examples import Example
from compsem.neural.data.frames import is_frame
from compsem.neural.data.labels import ClassIndex
from compsem.neural.data.tree_builder import TreeBuilder, TreeSource
from compsem.neural.data.word_encoder import WordEncoder
from compsem.neural.networks.base import States
from compsem.neural.networks.embeddings import Embeddings
from compsem.neural.tasks.inference import run_inference
from compsem.neural.tasks.metadata import ModelMetadata
from compsem.neural.tasks.report import Evaluation
from compsem.neural.tasks.task_module import TaskModule
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.runtime.threads import limit_torch_threads
from compsem.storage.serialization import SavedFile, write_file_atomically
from compsem.syntax.batch import TreeBatch
from compsem.syntax.tree import Tree

_FILE_KIND = "neural"


class TaskModel(TaskModule):
    """A `TaskModule` with the classes and tree builder that connect it to text and labels.

    Args:
        options: The hyperparameters.
        metadata: The task, classes and training history.
        embeddings: The word vectors.
        tree_builder: Builds trees for raw text.

    Attributes:
        word_encoder: The encoder whose states replace the word vectors, or `None`.
    """

    def __init__(
        self, options: Settings, metadata: ModelMetadata, embeddings: Embeddings, tree_builder: TreeBuilder
    ) -> None:
        super().__init__(options, embeddings)
        self.metadata = metadata
        self.tree_builder = tree_builder
        self.word_encoder: WordEncoder | None = None
        self._class_index = ClassIndex(metadata.classes)
        if metadata.class_weights is not None:
            self.set_class_weights(metadata.class_weights)

    def set_class_weights(self, weights: tuple[float, ...]) -> None:
        """Give each of `classes` its entry of `weights` in the loss."""
        self.metadata = replace(self.metadata, class_weights=weights)
        self.class_weights = torch.tensor(weights, device=self.device)

    @property
    def classes(self) -> list[str]:
        """The name of each column of the logits."""
        return list(self.metadata.classes)

    @property
    def facts(self) -> dict[str, Any]:
        """A copy of `metadata` as plain data, with the `task`, `classes`, `epochs` and any `test` scores."""
        return self.metadata.to_json()

    @property
    def settings(self) -> dict[str, Any]:
        """The network's name, the `options`, the `facts` and any `encoder`, as plain data."""
        settings = {"model": self.options.model, "options": asdict(self.options), "facts": self.facts}
        return settings if self.word_encoder is None else settings | self.word_encoder.spec.to_json()

    def load_encoder(self, encoder: StrPath) -> Self:
        """Use a copy of the encoder that the model was trained with. Otherwise it is loaded by name on first use.

        Args:
            encoder: The name or directory of the copy.

        Returns:
            The model itself.

        Raises:
            DataError: If `encoder` is a different encoder.
            UsageError: If the model was trained without one.
        """
        if self.word_encoder is None:
            raise UsageError("This model was trained without an encoder. Leave encoder (--encoder) out.")
        word_encoder = WordEncoder(self.word_encoder.spec, encoder)
        word_encoder.load(self.device)
        self.word_encoder = word_encoder
        return self

    @abstractmethod
    def compute_metrics(self, examples: Sequence[EncodedExample]) -> Evaluation:
        """Return the task's metrics, and a classifier's report, on encoded examples that have labels."""

    @abstractmethod
    def _encode_label(self, example: Example) -> tuple[IndexArray, float]:
        """Return the `targets` and `gold` of an `EncodedExample`."""

    def encode(self, examples: ExampleSource) -> list[EncodedExample]:
        """Convert labeled examples to a data set for a `DataLoader` whose `collate_fn` is `collate`.

        Args:
            examples: A file, data frame or list, as in training. Columns are found by their conventional names.

        Returns:
            The encoded examples.

        Raises:
            DataError: If a file is malformed, or a label is not among `classes`.
        """
        labeled = ExampleReader().read_examples(examples, self.metadata.task, binary=self.options.binary)
        return self.encode_labeled(self.tree_builder.attach_trees(labeled, self.options))

    def encode_labeled(self, examples: Sequence[Example]) -> list[EncodedExample]:
        """Encode the words and labels of examples whose sentences are already trees."""
        labels = [self._encode_label(example) for example in examples]
        return [
            encoded._replace(targets=targets, gold=gold)
            for encoded, (targets, gold) in zip(self._encode_words(examples), labels, strict=True)
        ]

    def _encode_unlabeled(self, examples: Sequence[Example]) -> list[EncodedExample]:
        return self._encode_words(self.tree_builder.attach_trees(examples, self.options))

    def _encode_sentences(self, sentences: Iterable[str | Tree]) -> list[EncodedExample]:
        if is_frame(sentences):
            sentences = [sentence for (sentence,) in ExampleReader().read_frame(sentences, Task.SENTIMENT)]
        if isinstance(sentences, str) or not isinstance(sentences, Iterable):
            raise UsageError(f"sentences must be a list of strings or trees, not {type(sentences).__name__}.")
        examples = []
        for sentence in sentences:
            if not isinstance(sentence, str | Tree):
                raise UsageError(f"Each of sentences must be a string or a Tree, not {sentence!r:.60}.")
            examples.append(Example((sentence,)))
        return self._encode_unlabeled(examples)

    def _encode_words(self, examples: Sequence[Example]) -> list[EncodedExample]:
        encoded = []
        for example in examples:
            trees = example.trees
            encoded.append(
                EncodedExample(trees, self.embeddings.find_rows([word for tree in trees for word in tree.words]))
            )
        return encoded if self.word_encoder is None else self.word_encoder.attach_states(encoded, self.device)

    def inputs(self, batch: TreeBatch) -> Tensor:
        """Compute the input of `network` for a batch of trees.

        Args:
            batch: Result of `batch_trees`.

        Returns:
            The vector of each of `batch.words`, with shape `(word_count, dim)`.
        """
        collated = self.collate(self._encode_words([Example((tree,)) for tree in batch.trees])).to(self.device)
        return self.read_inputs(collated.embedding_rows, collated.word_states)[collated.word_indices]

    def vectors(self, sentences: Iterable[str | Tree], *, threads: int | None = None) -> Float32Array:
        """Compute the state at the root of each sentence.

        Args:
            sentences: Raw sentences or trees.
            threads: Number of PyTorch threads. `None` leaves its setting unchanged.

        Returns:
            An array of shape `(len(sentences), state_dim)`.

        Raises:
            DataError: If a sentence is empty.
            UsageError: If `sentences` is not a list of strings or trees.
        """
        with limit_torch_threads(threads):
            rows = run_inference(self, self._encode_sentences(sentences), _read_root_states, "Composing")
        return np.array(rows, np.float32).reshape(len(rows), self.network.state_dim)

    def evaluate(
        self,
        examples: ExampleSource,
        *,
        threads: int | None = None,
        text_column: str | Sequence[str] | None = None,
        label_column: str | None = None,
        encoding: str = "utf-8",
        quoting: bool = True,
    ) -> Evaluation:
        """Evaluate the model on labeled examples.

        Args:
            examples: A file, data frame or list, as in training.
            threads: Number of PyTorch threads. `None` leaves its setting unchanged.
            text_column: A table's column of text, or two for pairs. By default found by name.
            label_column: A table's column of labels. By default found by name.
            encoding: Text encoding of a file.
            quoting: Whether a double quote encloses a table's cell.

        Returns:
            A classifier's `report`, and the `scores`: `accuracy`, `macro_f1`, `balanced_accuracy` and the baseline
            `majority_accuracy`, or for ratings `pearson`, `spearman` and `mse`, with the numbers of `examples` and
            `unknown_words`. If the examples are trees and the model predicts transitions, the first metric is
            repeated with the suffix `_predicted_trees`, which shows what raw text would lose.

        Raises:
            DataError: If a file is malformed, or a label is not among `classes`.
        """
        reader = ExampleReader(text_column, label_column, encoding, quoting)
        labeled = reader.read_examples(examples, self.metadata.task, binary=self.options.binary)
        with limit_torch_threads(threads):
            encoded = self.encode_labeled(self.tree_builder.attach_trees(labeled, self.options))
            return self.evaluate_encoded(encoded, has_gold_trees=bool(labeled[0].trees))

    def score(
        self,
        examples: ExampleSource,
        *,
        threads: int | None = None,
        text_column: str | Sequence[str] | None = None,
        label_column: str | None = None,
        encoding: str = "utf-8",
        quoting: bool = True,
    ) -> dict[str, float]:
        """Return the `scores` of `evaluate`, which takes the same arguments."""
        evaluation = self.evaluate(
            examples,
            threads=threads,
            text_column=text_column,
            label_column=label_column,
            encoding=encoding,
            quoting=quoting,
        )
        return evaluation.scores

    def evaluate_encoded(self, examples: Sequence[EncodedExample], *, has_gold_trees: bool) -> Evaluation:
        """Return the result of `evaluate` for encoded examples. `has_gold_trees` is false if they were raw text."""
        evaluation = self.compute_metrics(examples)
        scores = dict(evaluation.scores)
        if has_gold_trees and self.tree_builder.source is TreeSource.PREDICTOR:
            metric = self.metadata.task.primary_metric
            scores[f"{metric}_predicted_trees"] = self.compute_metrics(self._predict_trees(examples)).scores[metric]
        scores["examples"] = len(examples)
        scores["unknown_words"] = sum(len(example.find_unknown_words()) for example in examples)
        return Evaluation(scores, evaluation.report)

    def _predict_trees(self, examples: Sequence[EncodedExample]) -> list[EncodedExample]:
        """Replace each tree with a predicted one, and drop the targets, which belong to the original nodes."""
        sentences = [tree.words for example in examples for tree in example.trees]
        predicted_trees = iter(self.tree_builder.build_from_words(sentences, torch.get_num_threads()))
        replaced = []
        for example in examples:
            trees = tuple(next(predicted_trees) for _ in example.trees)
            replaced.append(example._replace(trees=trees, targets=NO_TARGETS))
        return replaced

    def save(self, path: StrPath) -> None:
        """Write one file for `compsem.load`, with everything that raw text needs except spaCy and an encoder.

        Args:
            path: The file, which is replaced atomically.

        Raises:
            FileError: If the file cannot be written.
        """
        builder_settings, arrays = self.tree_builder.to_saved()
        arrays |= self.copy_weights()
        arrays["table"] = self.embeddings.table.cpu().numpy()
        arrays |= Vocab(self.embeddings.words).to_arrays("words")
        settings = {**self.settings, "structure": builder_settings, "trained": self.embeddings.trainable_count}
        write_file_atomically(path, _FILE_KIND, settings, arrays)

    @classmethod
    def from_saved(cls, saved: SavedFile) -> Self:
        """Restore a model that `save` wrote, on the CPU and in evaluation mode."""
        words = Vocab.from_arrays(saved.arrays, "words").words
        table = torch.empty(len(words), saved.arrays["table"].shape[1])
        embeddings = Embeddings(words, table, saved.settings["trained"])
        tree_builder = TreeBuilder.from_saved(saved.settings["structure"], saved.arrays)
        metadata = ModelMetadata.from_json(saved.settings["facts"])
        with torch.random.fork_rng([]):
            model = cls(Settings(**saved.settings["options"]), metadata, embeddings, tree_builder)
        if "encoder" in saved.settings:
            model.word_encoder = WordEncoder(EncoderSpec.from_json(saved.settings))
        # The reshape rejects a table with too few rows, which would leave the others uninitialized.
        model.load_weights(saved.arrays | {"table": saved.arrays["table"].reshape(table.shape)})
        return model.eval()


def _read_root_states(states: States, batch: ExampleBatch) -> Float32Array:
    return states.root.float().cpu().numpy()
