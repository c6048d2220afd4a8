"""Checks and times compsem on a machine with a GPU and many cores. It needs only compsem, PyTorch and the trees.

    python benches/gpu.py sst/train.txt [--device cuda] [--text FILE] [--only check|time|scale]

check   compares states, gradients, captured steps and predictions with the CPU's.
time    times an epoch with CUDA graphs, eagerly, and with stepwise shift-reduce batching.
scale   times counting, SVD, build, skip-gram and compare on 1 to 16 threads. The default text is synthetic.
"""

import argparse
import copy
import functools
import os
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import compsem as cs
import numpy as np
import torch
from compsem.neural.capture.graphs import SWITCH_VARIABLE
from compsem.neural.config import Settings, Task
from compsem.neural.data.example_reader import ExampleReader
from compsem.neural.preparation import prepare_model
from compsem.neural.tasks.captured_inference import get_captured_inference
from compsem.neural.trainer import Trainer
from compsem.runtime.devices import select_device
from compsem.syntax.batch import Transition

TARGET_SECONDS = {25: 0.5, 256: 0.1}  # by batch size, for an epoch of SST on an H100 or H200
TARGET_STEPWISE_SPEEDUP = 10
TARGET_THREAD_SPEEDUPS = {"count": 8, "build": 5}  # 16 threads over 1
THREAD_COUNTS = (1, 2, 4, 8, 16)
SYNTHETIC_DOCUMENT_COUNT = 10_000
SYNTHETIC_DOCUMENT_LENGTH = 1000
MISSED_TARGETS = []


def report(text, is_met=None):
    """Print a line. `is_met` is whether its target is met, or `None` if no target applies."""
    print(text + {None: "", True: "  met", False: "  MISSED"}[is_met], flush=True)
    if is_met is False:
        MISSED_TARGETS.append(text)


def disable_graphs():
    return mock.patch.dict(os.environ, {SWITCH_VARIABLE: "0"})


def create_model(trees, **options):
    examples = ExampleReader().read_examples(trees, Task.SENTIMENT)
    model, (encoded,) = prepare_model(Task.SENTIMENT, [examples], Settings(**options))
    return model, encoded


def compute_states_and_gradients(model, examples):
    batch = model.collate(examples).to(model.device)
    word_vectors = model.embeddings(batch.embedding_rows).requires_grad_()
    states = model.compute_states(batch, word_vectors)
    loss = model.compute_loss(model(batch, word_vectors), batch) / len(examples)
    gradients = torch.autograd.grad(loss, [word_vectors, *model.parameters()], materialize_grads=True)
    return [tensor.detach().cpu() for tensor in (states.by_row, *gradients)]


def check_gradients(trees, device):
    for name in ("nary", "childsum", "tanh", "lstm"):
        model, examples = create_model(trees[:200], model=name, dropout=0)
        expected = compute_states_and_gradients(model, examples)
        actual = compute_states_and_gradients(copy.deepcopy(model).to(device), examples)
        torch.testing.assert_close(actual, expected, atol=1e-3, rtol=1e-2)
        report(f"{name}: states and gradients equal the CPU's")


def check_epoch_and_predictions(trees, device):
    for name in ("nary", "childsum", "tanh"):
        cpu_model, examples = create_model(trees[:260], model=name, dropout=0, rate=0.002)
        model = copy.deepcopy(cpu_model).to(device)
        trainer = Trainer(model)
        np.testing.assert_allclose(trainer.train_epoch(examples, 1), Trainer(cpu_model).train_epoch(examples, 1), 0.01)
        cpu_model.load_weights(model.copy_weights())
        for _ in range(4):  # a shape is captured when it recurs
            np.testing.assert_allclose(model.vectors(trees[:260]), cpu_model.vectors(trees[:260]), atol=1e-3)
        report(f"{name}: an epoch's loss and the predictions equal the CPU's")
        if device.type == "cuda":
            counts = [trainer.captured.replay_count, get_captured_inference(model).replay_count]
            report(f"{name}: graphs ran {counts[0]} training and {counts[1]} prediction steps", min(counts) > 0)
            torch.cuda.set_sync_debug_mode("error")
            trainer.step.run(model.collate(examples[:25]), 25)
            torch.cuda.set_sync_debug_mode("default")


def check_data_loader(trees, device):
    model, examples = create_model(trees[:50], dropout=0)
    expected = model(model.collate(examples)).detach()
    (batch,) = torch.utils.data.DataLoader(examples, 50, collate_fn=model.collate, pin_memory=device.type == "cuda")
    assert device.type != "cuda" or batch.trees.index_buffer.is_pinned()
    torch.testing.assert_close(model.to(device)(batch.to(device)).detach().cpu(), expected, atol=1e-3, rtol=1e-2)
    report("a DataLoader's batch gives the CPU's logits")


def compute_leaves(network, inputs):
    """Return each word's h and c, concatenated."""
    i, o, u = torch.addmm(network.word_bias, inputs, network.word_weight).chunk(3, 1)
    memory = i.sigmoid() * u.tanh()
    return torch.cat([o.sigmoid() * memory.tanh(), memory], 1)


def reduce_stacks(network, stacks):
    """Pop two nodes from each stack, and return their parents' h and c, concatenated."""
    right_hidden, right_memory = torch.stack([stack.pop() for stack in stacks]).chunk(2, 1)
    left_hidden, left_memory = torch.stack([stack.pop() for stack in stacks]).chunk(2, 1)
    gates = torch.addmm(network.bias, torch.cat([left_hidden, right_hidden], 1), network.weight)
    i, o, u, left_forget, right_forget = gates.chunk(5, 1)
    memory = i.sigmoid() * u.tanh() + left_forget.sigmoid() * left_memory + right_forget.sigmoid() * right_memory
    return torch.cat([o.sigmoid() * memory.tanh(), memory], 1)


def train_stepwise(model, optimizer, examples):
    """Train on one batch with a cell call for each row of the padded transition matrix."""
    network = model.network
    batch = cs.batch_trees([example.trees[0] for example in examples])
    rows = torch.from_numpy(np.concatenate([example.embedding_rows for example in examples])).to(model.device)
    leaves = compute_leaves(network, torch.nn.functional.embedding(rows, model.embeddings.table, sparse=True))
    lengths = [len(example.embedding_rows) for example in examples]
    buffers = [iter(tree_leaves.unbind()) for tree_leaves in leaves.split(lengths)]
    stacks = [[] for _ in examples]
    nodes = [[] for _ in examples]
    for transitions in batch.transition_matrix():
        reducing = np.flatnonzero(transitions == Transition.REDUCE).tolist()
        if reducing:
            parents = reduce_stacks(network, [stacks[index] for index in reducing])
            for index, parent in zip(reducing, parents.unbind(), strict=True):
                stacks[index].append(parent)
                nodes[index].append(parent)
        for index in np.flatnonzero(transitions == Transition.SHIFT).tolist():
            leaf = next(buffers[index])
            stacks[index].append(leaf)
            nodes[index].append(leaf)
    hidden = torch.stack([node for tree_nodes in nodes for node in tree_nodes])[:, : network.state_dim]
    targets = torch.from_numpy(np.concatenate([example.targets for example in examples])).to(model.device)
    logits = model.head(torch.nn.functional.dropout(hidden, 0.5))
    optimizer.zero_grad()
    (torch.nn.functional.cross_entropy(logits, targets, reduction="sum") / len(examples)).backward()
    optimizer.step()


def time_best(function, run_count, device=None):
    """Return the seconds of the fastest of `run_count` calls, including the work that they queue on `device`."""
    durations = []
    for _ in range(run_count):
        start_time = time.perf_counter()
        function()
        if device is not None and device.type != "cpu":
            torch.accelerator.synchronize(device)
        durations.append(time.perf_counter() - start_time)
    return min(durations)


def time_stepwise_epoch(model, examples):
    parameters = [*model.parameters(), model.embeddings.table.requires_grad_()]
    train_batch = functools.partial(train_stepwise, model, torch.optim.Adagrad(parameters, 0.05))
    batch_size = model.options.batch_size

    def train_epoch():
        for start in range(0, len(examples), batch_size):
            train_batch(examples[start : start + batch_size])

    time_best(functools.partial(train_batch, examples[:batch_size]), 2, model.device)
    return time_best(train_epoch, 1, model.device)


def time_epochs(model, examples, run_count):
    """Return the seconds of the first epoch and of the fastest later one, with shuffling and batching."""
    trainer = Trainer(model)
    epochs = iter(range(1, run_count + 2))

    def train_epoch():
        trainer.train_epoch(examples, next(epochs))

    return time_best(train_epoch, 1, model.device), time_best(train_epoch, run_count, model.device)


def time_training(trees, device):
    has_targets = device.type == "cuda"
    for batch_size, target in TARGET_SECONDS.items():
        model, examples = create_model(trees, batch_size=batch_size)
        model.to(device)
        first_seconds, seconds = time_epochs(copy.deepcopy(model), examples, 4)
        with disable_graphs():
            _, eager_seconds = time_epochs(copy.deepcopy(model), examples, 1)
        stepwise_seconds = time_stepwise_epoch(model, examples)
        speedup = stepwise_seconds / seconds
        report(
            f"batch {batch_size}: {seconds:.3f} s an epoch (H100 target {target}); the first {first_seconds:.2f} s; "
            f"eager {eager_seconds:.2f} s",
            seconds <= target if has_targets else None,
        )
        report(
            f"  stepwise {stepwise_seconds:.2f} s, {speedup:.1f}x (target {TARGET_STEPWISE_SPEEDUP}x)",
            speedup >= TARGET_STEPWISE_SPEEDUP if has_targets else None,
        )


def time_prediction(trees, device):
    model, _ = create_model(trees)
    model.to(device).eval()
    for label, sentences in {"one tree": trees[:1], f"{len(trees):,} trees": trees}.items():
        compute_vectors = functools.partial(model.vectors, sentences)
        with disable_graphs():
            eager_seconds = time_best(functools.partial(copy.deepcopy(model).vectors, sentences), 3, device)
        seconds = time_best(compute_vectors, 5, device)
        report(f"vectors of {label}: {1000 * seconds:.2f} ms; eager {1000 * eager_seconds:.2f} ms")


def generate_documents():
    """Return documents of words that follow Zipf's law."""
    ranks = np.arange(1, 200_001)
    words = np.array([f"w{rank}" for rank in ranks], object)
    shape = (SYNTHETIC_DOCUMENT_COUNT, SYNTHETIC_DOCUMENT_LENGTH)
    documents = np.random.default_rng(0).choice(words, shape, p=1 / ranks / (1 / ranks).sum())
    return [" ".join(document) for document in documents]


def time_thread_scaling(text_path, directory):
    documents = Path(text_path).read_text(encoding="utf-8").splitlines() if text_path else generate_documents()
    paths = [directory / name for name in ("all.txt", "first.txt", "second.txt")]
    for path, lines in zip(paths, (documents, documents[::2], documents[1::2]), strict=True):
        path.write_text("\n".join(lines), encoding="utf-8")
    corpus, *groups = (cs.Corpus(path, documents="line") for path in paths)
    stages = {
        "count": functools.partial(cs.count, corpus),
        "svd": functools.partial(cs.count(corpus).ppmi().svd, 300),
        "build": functools.partial(cs.build, corpus),
        "skipgram": functools.partial(cs.skipgram, corpus, epochs=1),
        "compare": functools.partial(cs.compare, *groups, max_size=1000),
    }
    thread_counts = [count for count in THREAD_COUNTS if count <= os.cpu_count()]
    report(f"{paths[0].stat().st_size / 1e6:.0f} MB of text, on {thread_counts} threads")
    for name, run_stage in stages.items():
        run_count = 3 if name == "count" else 1
        seconds = [time_best(functools.partial(run_stage, threads=count), run_count) for count in thread_counts]
        speedup = seconds[0] / seconds[-1]
        text = f"{name:<10}{''.join(f'{value:8.2f} s' for value in seconds)}{speedup:7.1f}x"
        if name in TARGET_THREAD_SPEEDUPS and thread_counts[-1] == THREAD_COUNTS[-1]:
            report(f"{text} (target {TARGET_THREAD_SPEEDUPS[name]}x)", speedup >= TARGET_THREAD_SPEEDUPS[name])
        else:
            report(text)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trees", help="a file of labeled binary trees")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--text", help="a plain UTF-8 file, with a document on each line")
    parser.add_argument("--only", action="append", choices=["check", "time", "scale"])
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    parts = arguments.only or ["check", "time", "scale"]
    os.environ["COMPSEM_PROGRESS"] = "0"
    device = select_device(arguments.device)
    device_name = torch.cuda.get_device_name(device) if device.type == "cuda" else device
    report(f"{device_name}, {os.cpu_count()} cores, PyTorch {torch.__version__}")
    trees = cs.read_trees(arguments.trees)
    trees = [trees[index] for index in np.random.default_rng(0).permutation(len(trees))]
    if "check" in parts:
        check_gradients(trees, device)
        check_epoch_and_predictions(trees, device)
        check_data_loader(trees, device)
    if "time" in parts:
        time_training(trees, device)
        time_prediction(trees, device)
    if "scale" in parts:
        with tempfile.TemporaryDirectory() as directory:
            time_thread_scaling(arguments.text, Path(directory))
    if MISSED_TARGETS:
        sys.exit(f"{len(MISSED_TARGETS)} targets were missed.")


if __name__ == "__main__":
    main()
