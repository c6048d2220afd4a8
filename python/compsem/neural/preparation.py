"""The stages before training: splitting the examples, and creating an untrained model for them."""

import dataclasses
import os
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from compsem.encoders import load_encoder
from compsem.errors import DataError, StrPath, UsageError
from compsem.neural.config import Settings, Task
from compsem.neural.data.class_weights import compute_class_weights
from compsem.neural.data.collation import EncodedExample
from compsem.neural.data.examples import Example
from compsem.neural.data.labels import compute_label_keys
from compsem.neural.data.tree_builder import TreeBuilder
from compsem.neural.data.word_encoder import WordEncoder
from compsem.neural.networks.baselines import BOW
from compsem.neural.networks.embeddings import create_pretrained_embeddings, create_random_embeddings
from compsem.neural.seeding import fold_seed
from compsem.neural.tasks.pairs import PairModel, build_pair_metadata
from compsem.neural.tasks.sentiment import SentenceClassifier, build_sentence_metadata
from compsem.neural.tasks.task_model import TaskModel
from compsem.runtime.validation import check_integer
from compsem.storage.serialization import is_saved_file, read_file, translate_content_errors
from compsem.vectors.space.space import Space
from compsem.vectors.vector_formats import read_vectors

_RANDOM_EMBEDDING_RATE = 1.0
_PRETRAINED_EMBEDDING_RATE = 0.3


def split_dev_set(examples: Sequence[Example], task: Task, seed: int) -> tuple[list[Example], list[Example]]:
    """Hold out a random tenth of the examples, except those whose class would be lost from the training set.

    Returns:
        The training set and the development set.

    Raises:
        DataError: If no example can be held out.
    """
    dev_indices = set(np.random.default_rng(seed).permutation(len(examples))[: len(examples) // 10].tolist())
    if task is not Task.RELATEDNESS:
        keys = compute_label_keys([example.get_root_label() for example in examples])
        train_keys = {key for index, key in enumerate(keys) if index not in dev_indices}
        dev_indices = {index for index in dev_indices if keys[index] in train_keys}
    if not dev_indices:
        raise DataError(
            f"{len(examples)} examples are too few to hold some out, or each has a unique label. "
            "Provide more, with the text before the label, or a development set (--dev)."
        )
    train = [example for index, example in enumerate(examples) if index not in dev_indices]
    return train, [examples[index] for index in sorted(dev_indices)]


def load_vectors(vectors: Space | StrPath | None) -> Space | None:
    """Return `vectors` itself, or the space in a saved file or a vector file.

    Raises:
        DataError: If the file is malformed, or holds something other than a space.
        UsageError: If `vectors` has another type.
    """
    if vectors is None or isinstance(vectors, Space):
        return vectors
    if not isinstance(vectors, str | os.PathLike):
        raise UsageError(f"vectors must be a Space or a path, not {type(vectors).__name__}.")
    if not is_saved_file(vectors):
        return read_vectors(vectors)
    saved = read_file(vectors)
    if saved.kind != "space":
        raise DataError(f"{os.fspath(vectors)} holds {saved.kind}, not a space. Name a space or a vector file.")
    with translate_content_errors(vectors):
        return Space.from_saved(saved)


@dataclasses.dataclass(frozen=True)
class InputOptions:
    """The origin of a new model's word vectors. The attributes are those arguments of `train_sentiment`.

    Raises:
        UsageError: If both `vectors` and `encoder` are set, or an option of the encoder is set without one.
    """

    vectors: Space | StrPath | None = None
    encoder: StrPath | None = None
    layers: int | None = None
    encoder_cache: StrPath | None = None

    def __post_init__(self) -> None:
        if self.encoder is None:
            if self.layers is not None or self.encoder_cache is not None:
                raise UsageError("layers (--layers) and encoder_cache (--encoder-cache) need an encoder (--encoder).")
        elif not isinstance(self.encoder, str | os.PathLike):
            raise UsageError(f"encoder must be a name or a directory, not {type(self.encoder).__name__}.")
        elif self.vectors is not None:
            raise UsageError("An encoder's states replace the word vectors. Pass either vectors or encoder.")

    def load(self, device: torch.device) -> Space | WordEncoder | None:
        """Load the encoder onto `device`, or read the vectors. Return `None` for random vectors."""
        if self.encoder is None:
            return load_vectors(self.vectors)
        layer_count = None if self.layers is None else check_integer("layers", self.layers)
        encoder = load_encoder(self.encoder, layer_count, str(device))
        return WordEncoder(encoder.spec, self.encoder, self.encoder_cache)


def prepare_model(
    task: Task,
    splits: Sequence[Sequence[Example]],
    settings: Settings,
    inputs: Space | WordEncoder | None = None,
    device: torch.device | str = "cpu",
) -> tuple[TaskModel, list[list[EncodedExample]]]:
    """Create an untrained model, and encode the data for it. The global random state is unchanged.

    Args:
        task: What the model predicts.
        splits: The training set, followed by any sets whose words also need pretrained vectors.
        settings: The hyperparameters.
        inputs: Pretrained vectors, an encoder, or `None` for random vectors.
        device: The device of the model and the encoder.

    Returns:
        The model, and the encoded examples of each split.

    Raises:
        DataError: If the labels do not suit the task.
        UsageError: If the network does not suit the task or the vectors.
    """
    is_bow = settings.model == BOW.name
    if is_bow and (inputs is not None or task is not Task.SENTIMENT):
        raise UsageError(
            "bow learns each word's score for each class, so it takes no vectors, no encoder and no pairs. Use cbow."
        )
    if isinstance(inputs, WordEncoder) and settings.embedding_rate:
        raise UsageError("An encoder is frozen, so embedding_rate (--embedding-rate) must be 0 or left out.")

    gold_trees = [tree for example in splits[0] for tree in example.trees]
    tree_builder = TreeBuilder.from_training_trees(gold_trees, settings)
    train, *other_splits = [tree_builder.attach_trees(examples, settings) for examples in splits]

    model_type: type[TaskModel]
    if task is Task.SENTIMENT:
        model_type = SentenceClassifier
        metadata = build_sentence_metadata(train, settings)
    else:
        model_type = PairModel
        metadata = build_pair_metadata(train, task)

    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(fold_seed(settings.seed))
        if isinstance(inputs, WordEncoder):
            dim = inputs.spec.hidden_size
            embeddings = create_random_embeddings([], dim)
            embedding_rate = 0.0
        elif inputs is None:
            dim = len(metadata.classes) if is_bow else settings.dim
            embeddings = create_random_embeddings(_iterate_words(train), dim)
            embedding_rate = _RANDOM_EMBEDDING_RATE
        else:
            dim = inputs.dim
            embeddings = create_pretrained_embeddings(_iterate_words(train), _iterate_words(*other_splits), inputs)
            embedding_rate = _PRETRAINED_EMBEDDING_RATE
        if settings.embedding_rate is not None:
            embedding_rate = settings.embedding_rate
        settings = dataclasses.replace(settings, dim=dim, embedding_rate=embedding_rate)
        model = model_type(settings, metadata, embeddings, tree_builder).to(device)

    # Labels are checked before an encoder runs, which may take many minutes.
    encoded_splits = [model.encode_labeled(examples) for examples in (train, *other_splits)]
    if settings.class_weight is not None:
        model.set_class_weights(compute_class_weights(settings.class_weight, model.classes, encoded_splits[0]))
    if isinstance(inputs, WordEncoder):
        model.word_encoder = dataclasses.replace(inputs, cache_directory=None)
        encoded_splits = [inputs.attach_states(examples, model.device) for examples in encoded_splits]
    return model, encoded_splits


def _iterate_words(*splits: Sequence[Example]) -> Iterator[str]:
    for examples in splits:
        for example in examples:
            for tree in example.trees:
                yield from tree.words
