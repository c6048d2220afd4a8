"""Classification of a sentence, and of each of its phrases."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import overload, override

import numpy as np
import torch
from torch import Tensor, nn

from compsem.neural.config import Settings, Task
from compsem.neural.data.collation import IGNORED_TARGET, Collator, EncodedExample, ExampleBatch
from compsem.neural.data.examples import Example
from compsem.neural.data.labels import find_classes
from compsem.neural.data.tree_builder import TreeBuilder, TreeSource
from compsem.neural.networks.base import States
from compsem.neural.networks.baselines import BOW
from compsem.neural.networks.embeddings import Embeddings
from compsem.neural.tasks.inference import run_inference
from compsem.neural.tasks.metadata import ModelMetadata, Supervision
from compsem.neural.tasks.prediction import Prediction
from compsem.neural.tasks.report import ClassificationReport, Evaluation
from compsem.neural.tasks.task_model import TaskModel
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.runtime.threads import limit_torch_threads
from compsem.syntax.tree import Tree


def build_sentence_metadata(examples: Sequence[Example], options: Settings) -> ModelMetadata:
    """Find the classes of a training set of trees, and whether its phrases have labels.

    Raises:
        DataError: If a root has no label, or the number of classes is out of range.
    """
    root_classes = find_classes(example.get_root_label() for example in examples)
    node_labels = []
    if options.has_node_targets:
        node_labels = [label for example in examples for label in example.get_node_labels() if label]
    return ModelMetadata(
        task=Task.SENTIMENT,
        example_count=len(examples),
        classes=find_classes([*root_classes, *node_labels]),
        root_classes=root_classes,
        supervision=Supervision.PHRASES if len(node_labels) > len(examples) else Supervision.ROOTS,
    )


class SentenceClassifier(TaskModel):
    """A softmax over each node's state. A root gets only the classes that roots had in training.

    Create one with `train_sentiment` or `compsem.load`.

    Examples:
        A training loop that continues from a trained model:

        >>> import compsem as cs
        >>> rows = [("a fine film", "good"), ("a dull film", "bad")] * 10
        >>> model = cs.neural.train_sentiment(rows, model="cbow", dim=8, epochs=1).train()
        >>> optimizer = torch.optim.Adam(model.parameters())
        >>> for batch in torch.utils.data.DataLoader(model.encode(rows), 5, collate_fn=model.collate):
        ...     optimizer.zero_grad()
        ...     model.compute_loss(model(batch), batch).backward()
        ...     optimizer.step()
    """

    def __init__(
        self, options: Settings, metadata: ModelMetadata, embeddings: Embeddings, tree_builder: TreeBuilder
    ) -> None:
        super().__init__(options, metadata, embeddings, tree_builder)
        self._states_are_logits = isinstance(self.network, BOW)
        self.head = nn.Identity() if self._states_are_logits else nn.Linear(self.network.state_dim, len(self.classes))
        self.collate = Collator(options.has_node_targets)
        self._root_classes = set(metadata.root_classes or ())
        self._phrase_only_columns = [index for index, name in enumerate(self.classes) if name not in self._root_classes]

    @property
    def predicts_phrases(self) -> bool:
        """Whether the model learned from labeled phrases. Otherwise `predict` labels only the root."""
        if self.metadata.supervision is not None:
            return self.metadata.supervision is Supervision.PHRASES
        # Release 0.3.0 did not record this. Its models that use the parser learned from text with one label each,
        # unless some class occurred only below the root.
        if not self.options.has_node_targets:
            return False
        return self.tree_builder.source is not TreeSource.PARSER or bool(self._phrase_only_columns)

    @property
    @override
    def dropout_probability(self) -> float:
        return 0 if self._states_are_logits else self.options.dropout

    @override
    def extract_features(self, states: States) -> Tensor:
        return states.by_row if self.collate.has_node_targets else states.root

    @override
    def compute_metrics(self, examples: Sequence[EncodedExample]) -> Evaluation:
        probabilities = np.array(run_inference(self, examples, self._compute_root_probabilities))
        gold_classes = [example.gold for example in examples]
        return Evaluation.from_report(
            ClassificationReport.from_indices(self.classes, gold_classes, probabilities.argmax(1))
        )

    def _encode_label(self, example: Example) -> tuple[IndexArray, float]:
        root_class = self._class_index.get_index(example)
        if not self.collate.has_node_targets:
            return np.array([root_class], np.int64), root_class
        # Only the training set's phrase labels are used, so those of another set may be unknown.
        labels = example.get_node_labels()
        target_by_label = {}
        for label in set(labels):
            index = self._class_index.find_index(label)
            target_by_label[label] = IGNORED_TARGET if index is None else index
        return np.array([target_by_label[label] for label in labels], np.int64), root_class

    def _compute_root_probabilities(self, states: States, batch: ExampleBatch) -> Float32Array:
        logits: Tensor = self.head(states.root.float()).cpu()
        logits[:, self._phrase_only_columns] = -torch.inf
        return logits.softmax(1).numpy()

    def _compute_node_probabilities(self, states: States, batch: ExampleBatch) -> list[Float32Array]:
        logits = self.head(states.nodes.float()).cpu()
        root_nodes = torch.from_numpy(batch.trees.nodes[batch.trees.roots])
        logits[root_nodes[:, None], self._phrase_only_columns] = -torch.inf
        tree_ends = np.cumsum([tree.size for tree in batch.trees.trees])
        return np.split(logits.softmax(1).numpy(), tree_ends[:-1])

    @overload
    def predict(self, sentences: str | Tree, *, threads: int | None = ...) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, sentences: Iterable[str | Tree], *, threads: int | None = ...) -> list[Prediction]: ...

    def predict(
        self, sentences: str | Tree | Iterable[str | Tree], *, threads: int | None = None
    ) -> Prediction | list[Prediction]:
        """Label sentences, and each of their phrases if `predicts_phrases` is true.

        Args:
            sentences: A raw sentence or a tree, an iterable of them, or a data frame with a column `text`.
            threads: Number of PyTorch threads. `None` leaves its setting unchanged.

        Returns:
            A prediction, or for an iterable a list of them.

        Raises:
            DataError: If a sentence is empty.
            UsageError: If a sentence is neither a string nor a tree.
        """
        if isinstance(sentences, str | Tree):
            return self.predict([sentences], threads=threads)[0]
        read_outputs = self._compute_node_probabilities if self.predicts_phrases else self._compute_root_probabilities
        with limit_torch_threads(threads):
            examples = self._encode_sentences(sentences)
            probabilities = run_inference(self, examples, read_outputs, "Labeling")
        return list(map(self._build_prediction, examples, probabilities))

    def _build_prediction(self, example: EncodedExample, probabilities: Float32Array) -> Prediction:
        """Decode `probabilities` of shape `(node_count, class_count)`, or `(class_count,)` for the root alone."""
        (tree,) = example.trees
        classes = self.metadata.classes
        if probabilities.ndim == 2:
            root_probabilities = probabilities[tree.root]
            labels = [classes[index] for index in probabilities.argmax(1).tolist()]
            confidences = probabilities.max(1).tolist()
        else:
            root_probabilities = probabilities
            labels = [""] * tree.size
            labels[tree.root] = classes[probabilities.argmax()]
            confidences = [float(probabilities.max())] * tree.size
        class_probabilities = zip(classes, root_probabilities.tolist(), strict=True)
        return Prediction(
            label=labels[tree.root],
            probabilities={name: value for name, value in class_probabilities if name in self._root_classes},
            tree=dataclasses.replace(tree, labels=labels),
            confidences=confidences,
            unknown=[tree.words[index] for index in example.find_unknown_words()],
        )
