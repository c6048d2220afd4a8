"""Warnings about a training run whose scores could mislead."""

import logging
from collections.abc import Sequence

from compsem.neural.data.examples import Example
from compsem.neural.tasks.metadata import ModelMetadata

logger = logging.getLogger("compsem")

# Published splits share a few short sentences by chance.
_MAX_SHARED_FRACTION = 0.01


def _get_text_key(example: Example) -> tuple[str, ...]:
    texts = (sentence if isinstance(sentence, str) else " ".join(sentence.words) for sentence in example.sentences)
    return tuple(" ".join(text.casefold().split()) for text in texts)


def warn_of_shared_texts(train: Sequence[Example], held_out: Sequence[Example], split_name: str) -> None:
    """Log a warning if over 1% of the texts in `held_out` are also in `train`, ignoring letter case and spacing."""
    train_keys = set(map(_get_text_key, train))
    shared_examples = [example for example in held_out if _get_text_key(example) in train_keys]
    if len(shared_examples) > _MAX_SHARED_FRACTION * len(held_out):
        logger.warning(
            "%d of the %d %s examples are also in the training set (%s is one), which inflates their scores.",
            len(shared_examples),
            len(held_out),
            split_name,
            shared_examples[0].location,
        )


def warn_of_baseline_accuracy(metadata: ModelMetadata) -> None:
    """Log a warning if a classifier without class weights does not exceed the majority baseline at its best epoch."""
    scores = metadata.epochs[metadata.best_epoch - 1].dev_scores
    if metadata.class_weights is not None or "majority_accuracy" not in scores:
        return
    if scores["accuracy"] <= scores["majority_accuracy"]:
        logger.warning(
            "The development accuracy of %.3f is no better than always predicting the most frequent label (%.3f). "
            "With few examples, try --model bow, --vectors or --encoder; with a rare class, --class-weight balanced.",
            scores["accuracy"],
            scores["majority_accuracy"],
        )
