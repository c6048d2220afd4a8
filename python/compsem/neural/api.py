"""`train_sentiment` and `train_pairs`: from labeled examples to a trained model."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from compsem.errors import StrPath
from compsem.neural.checkpoint import Checkpoint, check_checkpoint_path, compute_fingerprint
from compsem.neural.config import Settings, Task, select_rate
from compsem.neural.data.example_reader import ExampleReader, ExampleSource
from compsem.neural.diagnostics import warn_of_baseline_accuracy, warn_of_shared_texts
from compsem.neural.preparation import InputOptions, prepare_model, split_dev_set
from compsem.neural.tasks.pairs import PairModel
from compsem.neural.tasks.sentiment import SentenceClassifier
from compsem.neural.tasks.task_model import TaskModel
from compsem.neural.trainer import Trainer
from compsem.runtime.devices import select_device
from compsem.runtime.threads import limit_torch_threads
from compsem.runtime.validation import check_choice
from compsem.vectors.space.space import Space


def train_sentiment(
    train: ExampleSource,
    dev: ExampleSource | None = None,
    test: ExampleSource | None = None,
    *,
    model: str = Settings.model,
    vectors: Space | StrPath | None = None,
    encoder: StrPath | None = None,
    layers: int | None = None,
    encoder_cache: StrPath | None = None,
    dim: int = Settings.dim,
    state_dim: int = Settings.state_dim,
    epochs: int = Settings.epochs,
    patience: int = Settings.patience,
    batch_size: int = Settings.batch_size,
    rate: float | None = None,
    embedding_rate: float | None = None,
    l2: float = Settings.l2,
    dropout: float = Settings.dropout,
    nodes: bool = True,
    binary: bool = False,
    class_weight: str | Mapping[Any, float] | None = None,
    metric: str | None = None,
    precision: str = Settings.precision,
    seed: int = Settings.seed,
    device: str = "auto",
    threads: int | None = None,
    checkpoint: StrPath | None = None,
    text_column: str | Sequence[str] | None = None,
    label_column: str | None = None,
    encoding: str = "utf-8",
    quoting: bool = True,
) -> SentenceClassifier:
    """Train a classifier of sentences. The defaults are those of Tai et al. (2015).

    Args:
        train: A file of labeled trees, a table or data frame of text and labels, or a list of trees or of
            `(text, label)`.
        dev: Examples that select the epoch. By default a tenth of `train` is held out.
        test: Examples that are scored once, into `facts["test"]` and `metadata.test_report`.
        model: A key of `NETWORKS`.
        vectors: A space, its file, or a word2vec or GloVe file. Without it, word vectors start at random.
        encoder: Name on the Hugging Face Hub, or directory, of a transformer such as `"FacebookAI/roberta-base"`. It
            stays frozen, and its state of each word in its sentence replaces `vectors`.
        layers: Number of the encoder's layers to use. By default all.
        encoder_cache: A directory that keeps the encoder's states for later runs. Without it, each run computes
            them once.
        dim: Size of random word vectors.
        state_dim: Size of a state.
        epochs: Maximum number of epochs.
        patience: Stop after this many epochs without a better score on `dev`.
        batch_size: Number of examples in one step.
        rate: Adagrad's learning rate. By default 0.05, 0.02 with `encoder`, and 0.01 for networks without gates.
        embedding_rate: Learning rate of the word vectors. By default 0.3 with `vectors`, and otherwise 1. 0 freezes
            them.
        l2: Weight decay.
        dropout: Dropout probability before the classifier.
        nodes: Whether every labeled node has a loss, or only the root.
        binary: Drop the sentences labeled 2, and merge the labels 0 with 1 and 3 with 4, as in SST-2.
        class_weight: The weight of each class in the loss. `"balanced"` is inversely proportional to its frequency,
            and a dict gives the weight of some labels. By default all are 1.
        metric: The score on `dev` that selects the epoch: `"accuracy"`, `"macro_f1"` or `"balanced_accuracy"`. By
            default accuracy, or macro-F1 with `class_weight`.
        precision: Precision of the matrix products, `"fp32"` or `"bf16"`.
        seed: Seed of the initial weights, the held-out set, the order of examples and dropout.
        device: `"cpu"`, `"mps"`, `"cuda"` or `"cuda:N"`. `"auto"` prefers CUDA, and then MPS.
        threads: Number of PyTorch threads. `None` leaves its setting unchanged.
        checkpoint: A file that is written after each epoch. The same call then continues from it.
        text_column: A table's column of text. By default found by name.
        label_column: A table's column of labels. By default found by name.
        encoding: Text encoding of the files.
        quoting: Whether a double quote encloses a table's cell.

    Returns:
        The model at its best epoch, in evaluation mode.

    Raises:
        DataError: If a file is malformed, the labels are unusable, or training diverges.
        UsageError: If an option is out of range, or `checkpoint` names another kind of file.

    Examples:
        >>> rows = [("a fine film", "good"), ("a dull film", "bad")] * 20
        >>> model = train_sentiment(rows, model="bow")
        >>> model.predict("A dull film").label
        'bad'
    """
    settings = Settings(
        model=model,
        dim=dim,
        state_dim=state_dim,
        epochs=epochs,
        patience=patience,
        batch_size=batch_size,
        rate=select_rate(rate, model, has_encoder=encoder is not None),
        embedding_rate=embedding_rate,
        l2=l2,
        dropout=dropout,
        nodes=nodes,
        binary=binary,
        class_weight=class_weight,
        metric=metric,
        precision=precision,
        seed=seed,
    )
    inputs = InputOptions(vectors, encoder, layers, encoder_cache)
    reader = ExampleReader(text_column, label_column, encoding, quoting)
    trained = _train_model(Task.SENTIMENT, (train, dev, test), reader, settings, inputs, device, threads, checkpoint)
    assert isinstance(trained, SentenceClassifier)
    return trained


def train_pairs(
    train: ExampleSource,
    dev: ExampleSource | None = None,
    test: ExampleSource | None = None,
    *,
    task: str = "relatedness",
    model: str = "childsum",
    vectors: Space | StrPath | None = None,
    encoder: StrPath | None = None,
    layers: int | None = None,
    encoder_cache: StrPath | None = None,
    dim: int = Settings.dim,
    state_dim: int = Settings.state_dim,
    epochs: int = 20,
    patience: int = 5,
    batch_size: int = Settings.batch_size,
    rate: float | None = None,
    embedding_rate: float | None = None,
    l2: float = Settings.l2,
    dropout: float = 0.0,
    class_weight: str | Mapping[Any, float] | None = None,
    metric: str | None = None,
    precision: str = Settings.precision,
    seed: int = Settings.seed,
    device: str = "auto",
    threads: int | None = None,
    checkpoint: StrPath | None = None,
    text_column: Sequence[str] | None = None,
    label_column: str | None = None,
    encoding: str = "utf-8",
    quoting: bool = True,
) -> PairModel:
    """Train a model that rates or labels pairs of sentences. The defaults were chosen on SICK's development set.

    Args:
        train: A table or data frame of two sentences and a label, or a list of `(first, second, label)` with texts
            or trees.
        dev: Examples that select the epoch. By default a tenth of `train` is held out.
        test: Examples that are scored once, into `facts["test"]` and `metadata.test_report`.
        task: `"relatedness"` for ratings, or `"entailment"` for classes.
        model: A key of `NETWORKS` other than `"bow"`.
        vectors: A space, its file, or a word2vec or GloVe file. Without it, word vectors start at random.
        encoder: Name on the Hugging Face Hub, or directory, of a transformer such as `"FacebookAI/roberta-base"`. It
            stays frozen, and its state of each word in its sentence replaces `vectors`.
        layers: Number of the encoder's layers to use. By default all.
        encoder_cache: A directory that keeps the encoder's states for later runs. Without it, each run computes
            them once.
        dim: Size of random word vectors.
        state_dim: Size of a state.
        epochs: Maximum number of epochs.
        patience: Stop after this many epochs without a better score on `dev`.
        batch_size: Number of examples in one step.
        rate: Adagrad's learning rate. By default 0.05, 0.02 with `encoder`, and 0.01 for networks without gates.
        embedding_rate: Learning rate of the word vectors. By default 0.3 with `vectors`, and otherwise 1. 0 freezes
            them.
        l2: Weight decay.
        dropout: Dropout probability before the classifier.
        class_weight: The weight of each class in the loss. `"balanced"` is inversely proportional to its frequency,
            and a dict gives the weight of some labels. By default all are 1.
        metric: The score on `dev` that selects the epoch: for ratings `"pearson"` (the default) or `"spearman"`, and
            for classes as in `train_sentiment`.
        precision: Precision of the matrix products, `"fp32"` or `"bf16"`.
        seed: Seed of the initial weights, the held-out set, the order of examples and dropout.
        device: `"cpu"`, `"mps"`, `"cuda"` or `"cuda:N"`. `"auto"` prefers CUDA, and then MPS.
        threads: Number of PyTorch threads. `None` leaves its setting unchanged.
        checkpoint: A file that is written after each epoch. The same call then continues from it.
        text_column: A table's two columns of text. By default found by name.
        label_column: A table's column of labels. By default found by name.
        encoding: Text encoding of the files.
        quoting: Whether a double quote encloses a table's cell.

    Returns:
        The model at its best epoch, in evaluation mode.

    Raises:
        DataError: If a file is malformed, the labels are unusable, or training diverges.
        UsageError: If an option is out of range, or `checkpoint` names another kind of file.

    Examples:
        >>> rows = [("a dog runs", "a dog moves", 5), ("a dog runs", "prices fell", 1)] * 10
        >>> model = train_pairs(rows, model="cbow", dim=8, epochs=1)
        >>> 1 <= model.predict([("a dog runs", "a dog moves")])[0].label <= 5
        True
    """
    check_choice("task", task, (Task.RELATEDNESS.value, Task.ENTAILMENT.value))
    settings = Settings(
        model=model,
        dim=dim,
        state_dim=state_dim,
        epochs=epochs,
        patience=patience,
        batch_size=batch_size,
        rate=select_rate(rate, model, has_encoder=encoder is not None),
        embedding_rate=embedding_rate,
        l2=l2,
        dropout=dropout,
        class_weight=class_weight,
        metric=metric,
        precision=precision,
        seed=seed,
    )
    inputs = InputOptions(vectors, encoder, layers, encoder_cache)
    reader = ExampleReader(text_column, label_column, encoding, quoting)
    trained = _train_model(Task(task), (train, dev, test), reader, settings, inputs, device, threads, checkpoint)
    assert isinstance(trained, PairModel)
    return trained


def _train_model(
    task: Task,
    sources: tuple[ExampleSource, ExampleSource | None, ExampleSource | None],
    reader: ExampleReader,
    settings: Settings,
    input_options: InputOptions,
    device_name: str,
    threads: int | None,
    checkpoint_path: StrPath | None,
) -> TaskModel:
    settings.select_metric(task)  # fails early if the metric does not suit the task
    device = select_device(device_name)
    if checkpoint_path is not None:
        check_checkpoint_path(checkpoint_path)

    train, dev, test = (
        [] if source is None else reader.read_examples(source, task, binary=settings.binary) for source in sources
    )
    if not dev:
        train, dev = split_dev_set(train, task, settings.seed)
    warn_of_shared_texts(train, dev, "development")
    warn_of_shared_texts(train, test, "test")
    inputs = input_options.load(device)

    with limit_torch_threads(threads):
        model, encoded_splits = prepare_model(task, [train, dev, test], settings, inputs, device)
        encoded_train, encoded_dev, encoded_test = encoded_splits
        del inputs  # The model has copied the rows that it needs from what may be gigabytes of vectors.
        checkpoint = None
        if checkpoint_path is not None:
            checkpoint = Checkpoint(checkpoint_path, compute_fingerprint(model, encoded_train + encoded_dev))
        Trainer(model).fit(encoded_train, encoded_dev, checkpoint)
        warn_of_baseline_accuracy(model.metadata)
        if test:
            result = model.evaluate_encoded(encoded_test, has_gold_trees=bool(test[0].trees))
            model.metadata = dataclasses.replace(model.metadata, test_scores=result.scores, test_report=result.report)
    return model
