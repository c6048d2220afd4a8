"""Tree-LSTMs and their baselines, in PyTorch."""

from compsem.runtime.validation import import_optional
from compsem.storage.serialization import SavedFile

import_optional("torch", "torch", "A neural model")

from compsem.neural.api import train_pairs, train_sentiment
from compsem.neural.config import NETWORKS, Settings, Task
from compsem.neural.data.collation import EncodedExample, ExampleBatch
from compsem.neural.networks.base import States
from compsem.neural.networks.baselines import BOW, CBOW, LSTM, BiLSTM, DeepCBOW, ElmanRNN
from compsem.neural.networks.tree_networks import ChildSumTreeLSTM, NaryTreeLSTM, RecursiveNetwork
from compsem.neural.tasks.pairs import PairModel, PairPrediction
from compsem.neural.tasks.prediction import Phrase, Prediction
from compsem.neural.tasks.report import ClassificationReport, ClassScores, Evaluation
from compsem.neural.tasks.sentiment import SentenceClassifier

__all__ = [
    "BOW",
    "CBOW",
    "LSTM",
    "NETWORKS",
    "BiLSTM",
    "ChildSumTreeLSTM",
    "ClassScores",
    "ClassificationReport",
    "DeepCBOW",
    "ElmanRNN",
    "EncodedExample",
    "Evaluation",
    "ExampleBatch",
    "NaryTreeLSTM",
    "PairModel",
    "PairPrediction",
    "Phrase",
    "Prediction",
    "RecursiveNetwork",
    "SentenceClassifier",
    "Settings",
    "States",
    "train_pairs",
    "train_sentiment",
]


def from_saved(saved: SavedFile) -> SentenceClassifier | PairModel:
    """Restore the model in a saved file of the kind `"neural"`."""
    if saved.settings["facts"]["task"] == Task.SENTIMENT:
        return SentenceClassifier.from_saved(saved)
    return PairModel.from_saved(saved)
