"""Tree-LSTMs: their speed beside other libraries', and their accuracy."""

import dataclasses
import functools
import itertools
import json
import multiprocessing
import os
import statistics
import warnings
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import compsem as cs
import numpy as np
from peers import is_installed
from support.reporting import report_missing_peer, report_row, report_speedup, report_upper_limit
from support.timing import THREADS, time_command, time_module
from support.tree_inference import BATCH_SIZES, predict_roots, time_batches

TIMED_SENTENCE_COUNT = 1024
SEED_COUNT = 5
DYNET_TRAINING_TARGET = 2
DYNET_INFERENCE_TARGET = 3
CHILD_SUM_TARGET = 3
# Limits compsem, PyTorch, oneDNN, MKL, OpenBLAS and NumPy. DyNet chooses its instructions when it is built.
AVX2_ENVIRONMENT = {
    "COMPSEM_SIMD": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def _iter_instruction_sets():
    """Yield the name and environment variables of AVX2, and of the widest instruction set if that is another."""
    widest = cs._core.get_instruction_set()
    if widest in ("avx2", "avx512"):
        yield "avx2", AVX2_ENVIRONMENT
    if widest != "avx2":
        yield widest, {}


def _find_dynet_baseline(inputs):
    """Return the path of the script that trains in DyNet, or `None` if it cannot run."""
    path = inputs.data_directory.resolve().parent / "baselines/dynet_tree_lstm.py"
    if not path.exists():
        report_row("DyNet", f"left out, since {path} is missing")
        return None
    if not is_installed("dynet"):
        report_missing_peer("DyNet", "dynet")
        return None
    return path


def _report_time(label, seconds, dynet_seconds, target):
    if dynet_seconds is None:
        report_row(label, f"{seconds:8.3f} s")
    else:
        report_speedup(label, seconds, "DyNet", dynet_seconds, target)


def _compare_with_dynet(name, baseline, sst_directory, model_path):
    """Time whole shuffled epochs, each in a new process. DyNet runs on one thread, so only those rows have targets."""
    train_path = sst_directory / "train.txt"
    arguments = ["--train", train_path, "--dev", sst_directory / "dev.txt", "--epochs", 1, "--device", "cpu"]
    for batch_size in BATCH_SIZES:
        dynet_seconds = None
        if baseline:
            with mock.patch.dict(os.environ, PYTHONPATH=str(baseline.parent)):
                dynet_seconds = float(time_module(baseline.stem, train_path, batch_size).output)
        for threads in (1, THREADS):
            options = ["--batch-size", batch_size, "--threads", threads, "-o", model_path]
            (epoch,) = time_command("train", "sentiment", *arguments, *options).output["epochs"]
            label = f"train, {name}, batch {batch_size}, threads {threads}"
            _report_time(label, epoch["seconds"], dynet_seconds, DYNET_TRAINING_TARGET if threads == 1 else None)

    dynet_times = json.loads(time_module("peers.dynet_inference", baseline, train_path).output) if baseline else {}
    for threads in (1, THREADS):
        times = json.loads(time_module("support.tree_inference", model_path, train_path, threads).output)
        for batch_size, seconds in times.items():
            label = f"infer, {name}, batch {batch_size}, threads {threads}"
            _report_time(label, seconds, dynet_times.get(batch_size), DYNET_INFERENCE_TARGET if threads == 1 else None)


def _time_best_pass(process_batch, examples, batch_size):
    return min(time_batches(process_batch, examples[:TIMED_SENTENCE_COUNT], batch_size) for _ in range(3))


def _time_model(model, examples, batch_size):
    """Return the seconds of each phase on the first examples."""
    from compsem.neural.trainer import Trainer

    phases = {"train": Trainer(model).train_step, "infer": functools.partial(predict_roots, model)}
    return {phase: _time_best_pass(process_batch, examples, batch_size) for phase, process_batch in phases.items()}


def _time_variants(trees):
    """Time batching and bf16 beside the N-ary network, and Child-Sum beside pytorch-tree-lstm, on one thread."""
    import torch
    from gpu import create_model
    from peers.tree_lstms import PytorchTreeLstm

    torch.set_num_threads(1)
    nary, examples = create_model(trees)
    nary_bf16, _ = create_model(trees, precision="bf16")
    child_sum, _ = create_model(trees, model="childsum")
    peer = PytorchTreeLstm(len(child_sum.embeddings.words))
    peer_examples = [
        peer.prepare_tree(example.trees[0], example.embedding_rows.tolist(), example.targets.clip(0).tolist())
        for example in examples[:TIMED_SENTENCE_COUNT]
    ]
    for batch_size in BATCH_SIZES:
        nary_times = _time_model(nary, examples, batch_size)
        bf16_times = _time_model(nary_bf16, examples, batch_size)
        child_sum_times = _time_model(child_sum, examples, batch_size)
        for phase, process_batch in {"train": peer.train_batch, "infer": peer.predict_batch}.items():
            peer_seconds = _time_best_pass(process_batch, peer_examples, batch_size)
            label = f"{phase}, batch {batch_size}"
            report_speedup(
                f"{label}, Child-Sum", child_sum_times[phase], "pytorch-tree-lstm", peer_seconds, CHILD_SUM_TARGET
            )
            report_speedup(f"{label}, bf16", bf16_times[phase], "fp32", nary_times[phase])
        fraction = _time_best_pass(cs.batch_trees, trees, batch_size) / nary_times["train"]
        report_upper_limit(f"batching, batch {batch_size}", 100 * fraction, 3, "% of a training step")


def _time_predict_command(inputs, model_path, trees):
    for count in (1, 10_000, 100_000):
        sentences = (" ".join(tree.words) for tree in itertools.islice(itertools.cycle(trees), count))
        path = inputs.write_text("sentences.txt", "\n".join(sentences))
        timing = time_command("predict", model_path, path, "--no-phrases")
        report_row(f"compsem predict, {count:,}", f"{timing.seconds:8.1f} s, {timing.peak_bytes / 1e6:.0f} MB")


def measure_tree_speed(inputs):
    """seconds on shuffled SST trees, with batching, loss and optimizer: an epoch beside DyNet, then 1,024 trees"""
    warnings.simplefilter("ignore")
    sst_directory = inputs.data_directory / "sst"
    model_path = inputs.directory / "sst.model"
    baseline = _find_dynet_baseline(inputs)
    for name, environment in _iter_instruction_sets():
        with mock.patch.dict(os.environ, environment):
            _compare_with_dynet(name, baseline, sst_directory, model_path)

    trees = cs.read_trees(sst_directory / "train.txt")
    trees = [trees[index] for index in np.random.default_rng(0).permutation(len(trees))]
    _time_predict_command(inputs, model_path, trees)
    _time_variants(trees)


@dataclasses.dataclass(frozen=True)
class Experiment:
    task: str
    model: str
    vectors: str | None = "en_core_web_lg"
    precision: str = "fp32"
    target: float | None = None


EXPERIMENTS = [
    Experiment("SST-5", "nary", target=0.510),
    Experiment("SST-2", "nary", target=0.880),
    Experiment("relatedness", "childsum", target=0.86),
    Experiment("entailment", "childsum", target=0.83),
    Experiment("SST-5", "nary", precision="bf16"),
    Experiment("SST-5", "nary", "compsem"),
    Experiment("SST-5", "bow", None),
    *(Experiment("SST-5", model) for model in ("childsum", "tanh", "cbow", "deep-cbow", "rnn", "lstm", "bilstm")),
]


@functools.cache
def _parse_sick(directory, task):
    """Return the pairs of each split as trees, so that a process parses them once."""
    from compsem.neural.config import Settings, Task
    from compsem.neural.data.example_reader import ExampleReader
    from compsem.neural.data.tree_builder import TreeBuilder, TreeSource

    splits = []
    for name in ("train", "trial", "test_annotated"):
        examples = ExampleReader().read_examples(directory / f"SICK_{name}.txt", Task(task))
        parsed = TreeBuilder(TreeSource.PARSER).attach_trees(examples, Settings("childsum"))
        splits.append([(*example.sentences, example.label) for example in parsed])
    return splits


def _run_experiment(data, space_paths, experiment, seed):
    options = {"model": experiment.model, "precision": experiment.precision, "seed": seed}
    options |= {"threads": 1, "device": "cpu"}
    if experiment.vectors:
        options["vectors"] = cs.load(space_paths[experiment.vectors], mmap=True)
    if experiment.task.startswith("SST"):
        files = (data / f"sst/{name}.txt" for name in ("train", "dev", "test"))
        model = cs.neural.train_sentiment(*files, binary=experiment.task == "SST-2", **options)
    else:
        model = cs.neural.train_pairs(*_parse_sick(data / "sick", experiment.task), task=experiment.task, **options)
    return model.facts["test"]


def _report_experiment(experiment, results):
    scores = [result.get("accuracy", result.get("pearson")) for result in results]
    mean = statistics.mean(scores)
    standard_error = statistics.stdev(scores) / len(scores) ** 0.5
    text = f"{mean:8.4f} ± {standard_error:.4f}, {experiment.vectors or 'random'} vectors, {experiment.precision}"
    if "accuracy_predicted_trees" in results[0]:
        text += f", {statistics.mean(result['accuracy_predicted_trees'] for result in results):.4f} on predicted trees"
    is_met = None
    if experiment.target:
        text += f" (target {experiment.target})"
        is_met = mean + standard_error >= experiment.target
    report_row(f"{experiment.task} {experiment.model}", text, is_met)


def measure_tree_accuracy(inputs):
    """test scores at the root, as the mean of five seeds with its standard error"""
    space_paths = {
        "en_core_web_lg": inputs.cache_directory / "en_core_web_lg.space",
        "compsem": inputs.cache_directory / "hybrid.space",
    }
    if not space_paths["en_core_web_lg"].exists():
        import spacy

        cs.from_spacy(spacy.load("en_core_web_lg")).save(space_paths["en_core_web_lg"])
    if not space_paths["compsem"].exists():
        cs.build(inputs.joined_shards, method="hybrid").save(space_paths["compsem"])
    with ProcessPoolExecutor(THREADS, multiprocessing.get_context("spawn")) as executor:
        futures = {}
        for experiment in EXPERIMENTS:
            run_seed = functools.partial(_run_experiment, inputs.data_directory, space_paths, experiment)
            futures[experiment] = [executor.submit(run_seed, seed) for seed in range(SEED_COUNT)]
        for experiment, seed_futures in futures.items():
            _report_experiment(experiment, [future.result() for future in seed_futures])


SUITES = {"trees": measure_tree_speed, "tree-accuracy": measure_tree_accuracy}
