"""The Tree-LSTM's accuracy on SST-5, over the states of a frozen transformer."""

import statistics

import compsem as cs
from support.reporting import report_row
from support.timing import THREADS

ENCODER = "FacebookAI/roberta-base"
SEED_COUNT = 3
TARGET_ACCURACY = 0.55


def measure_encoder_accuracy(inputs):
    """SST-5 test accuracy at the root with a frozen encoder, as the mean of three seeds with its standard error"""
    files = [inputs.data_directory / f"sst/{name}.txt" for name in ("train", "dev", "test")]
    options = {"encoder": ENCODER, "encoder_cache": inputs.cache_directory / "states", "threads": THREADS}
    results = [cs.neural.train_sentiment(*files, seed=seed, **options).facts["test"] for seed in range(SEED_COUNT)]
    for metric, target in {"accuracy": TARGET_ACCURACY, "accuracy_predicted_trees": None, "macro_f1": None}.items():
        scores = [result[metric] for result in results]
        mean = statistics.mean(scores)
        text = f"{mean:8.4f} ± {statistics.stdev(scores) / SEED_COUNT**0.5:.4f}"
        if target is None:
            report_row(metric, text)
        else:
            report_row(metric, f"{text} (target {target})", mean >= target)


SUITES = {"tree-encoder": measure_encoder_accuracy}
