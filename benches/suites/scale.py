"""Memory budgets, clusters, tables and exchange formats."""

import csv
import json
import logging
import re
import shutil
import threading
import time
from functools import cache, partial

import compsem as cs
import numpy as np
from compression import zstd
from peers import is_installed
from support.reporting import report_row, report_speedup, report_upper_limit
from support.timing import THREADS, time_call, time_command

COMPRESSION_LEVEL = 1


def report_equality(label, first, second):
    is_equal = first.rows == second.rows and (first.matrix != second.matrix).nnz == 0
    report_row(label, "identical" if is_equal else "different", is_equal)


@cache
def time_shard_count(inputs, *options):
    """Measure `compsem count` on the five shards. The output is the path of the counts."""
    path = inputs.directory / f"wiki{len(options)}.counts"
    timing = time_command("count", *inputs.compressed_shards, "-o", path, "--threads", THREADS, *options, run_count=3)
    return timing._replace(output=path)


def measure_memory_budget(inputs):
    """compsem count on the five shards"""
    unbounded = time_shard_count(inputs)
    bounded = time_shard_count(inputs, "--memory", "500MB")
    report_row("unbounded", f"{unbounded.seconds:8.2f} s, {unbounded.peak_bytes / 1e6:.0f} MB")
    report_row("--memory 500MB", f"{bounded.seconds:8.2f} s")
    report_upper_limit("peak memory", bounded.peak_bytes / 1e6, 500, "MB")
    report_upper_limit("time, over unbounded", bounded.seconds / unbounded.seconds, 2.5, "x")
    report_equality("counts", cs.load(unbounded.output), cs.load(bounded.output))


def write_large_corpus(inputs):
    """Write ten copies of the shards. In each, long words that start with one of six letters get a new suffix."""
    directory = inputs.directory / "large"
    directory.mkdir()
    for shard_index, shard in enumerate(inputs.compressed_shards):
        template = re.sub(rb"\b([bcdfgm][a-z]{5,})", b"\\g<1>\x01", zstd.decompress(shard.read_bytes()))
        for copy_index, letter in enumerate(b"abcdefghij"):
            text = template.replace(b"\x01", b"q%c" % letter)
            (directory / f"{copy_index}-{shard_index}.txt.zst").write_bytes(zstd.compress(text, COMPRESSION_LEVEL))
    return directory


def measure_large_corpus(inputs):
    """ten copies of the shards with new word forms, 400,000 words, --memory 4GB"""
    corpus_directory = write_large_corpus(inputs)
    options = ["--max-size", 400_000, "--min-count", 2, "--memory", "4GB", "--threads", THREADS]
    counts_path = inputs.directory / "large.counts"
    count = time_command("count", corpus_directory, *options, "-o", counts_path, run_count=2)
    disk_bytes = sum(path.stat().st_size for path in [counts_path, *counts_path.glob("*")])
    summary = count.output["summary"]
    report_row("corpus", f"{summary['tokens']:,} tokens, {summary['types']:,} types, {count.output['words']:,} words")
    report_row("count", f"{count.seconds:8.2f} s, {count.output['cells']:,} cells, {disk_bytes / 1e9:.2f} GB on disk")
    shard_seconds = time_shard_count(inputs, "--memory", "500MB").seconds
    report_upper_limit("  over the spilled five shards", count.seconds / shard_seconds, 13, "x")
    report_upper_limit("  peak memory", count.peak_bytes / 1e9, 4, "GB")

    build = time_command("build", corpus_directory, *options, "-o", inputs.directory / "large.space")
    report_row("build", f"{build.seconds:8.2f} s")
    report_upper_limit("  peak memory", build.peak_bytes / 1e9, 4, "GB")


def check_many_tokens(inputs, counts_path, options, line_count=1_100_000):
    corpus_path = inputs.directory / "huge.txt.zst"
    frame = zstd.compress((b"a " * 1999 + b"b\n") * 10_000, COMPRESSION_LEVEL)
    corpus_path.write_bytes(frame * (line_count // 10_000))
    timing = time_command("count", corpus_path, "--window", 1, "-o", counts_path, *options)
    counts = cs.load(counts_path)
    is_correct = counts["a", "a"] == 2 * 1998 * line_count and counts["b", "a"] == line_count
    report_row(
        f"{timing.output['summary']['tokens']:,} tokens",
        f"{timing.seconds:8.2f} s, {timing.peak_bytes / 1e9:.2f} GB, a cell of {counts['a', 'a']:,}",
        is_correct and timing.peak_bytes < 2e9,
    )


def check_many_cells(inputs, counts_path, options, word_count=47_000):
    corpus_path = inputs.write_text("words.txt", " ".join(f"w{index}" for index in range(word_count)))
    context_options = ["--context", "same-document", "--documents", "file", "--min-count", 1]
    timing = time_command("count", corpus_path, *context_options, "-o", counts_path, *options)
    counts = cs.load(counts_path)
    cell_count = timing.output["cells"]
    is_correct = counts.total == cell_count == word_count**2 and counts[counts.rows[-1], -1] == 1
    report_row(
        f"{cell_count:,} cells",
        f"{timing.seconds:8.2f} s, {timing.peak_bytes / 1e9:.2f} GB",
        is_correct and timing.peak_bytes < 2e9,
    )


def check_integer_limits(inputs):
    """more than 2^31 tokens, and more than 2^31 cells, under --memory 2GB. This needs 15 GB of disk."""
    counts_path = inputs.directory / "huge.counts"
    options = ["--memory", "2GB", "--threads", THREADS]
    check_many_tokens(inputs, counts_path, options)
    check_many_cells(inputs, counts_path, options)
    shutil.rmtree(counts_path)


def measure_cluster(inputs):
    """cs.count on the five shards: two Dask workers beside two threads"""
    import psutil
    from distributed import Client, LocalCluster

    local_seconds, expected = time_call(partial(cs.count, inputs.compressed_shards, threads=THREADS), time_limit=30)
    report_row("two threads", f"{local_seconds:8.2f} s")
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=logging.CRITICAL
    )
    with cluster, Client(cluster) as client:
        count_on_cluster = partial(cs.count, inputs.compressed_shards, client=client, work_dir=inputs.directory)
        seconds, counts = time_call(count_on_cluster, time_limit=30)
        report_upper_limit(f"two workers, {seconds:.2f} s", seconds / local_seconds, 2, "x")
        report_equality("  counts", counts, expected)
        del counts

        worker = next(iter(cluster.workers.values()))
        threading.Timer(seconds / 2, psutil.Process(worker.pid).kill).start()
        start_time = time.perf_counter()
        counts = count_on_cluster()
        seconds = time.perf_counter() - start_time
        report_row("one killed halfway", f"{seconds:8.2f} s, {seconds / local_seconds:.2f} x")
        report_equality("  counts", counts, expected)


def write_tables(inputs):
    """Write the first shard with a row for each line, and return the path for each format."""
    import pyarrow.parquet

    lines = inputs.first_shard.read_text(encoding="utf-8").splitlines()
    rows = [{"id": index, "text": text} for index, text in enumerate(lines)]
    paths = {suffix: inputs.directory / f"table.{suffix}" for suffix in ("csv", "jsonl", "parquet")}
    with open(paths["csv"], "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["id", "text"])
        writer.writeheader()
        writer.writerows(rows)
    paths["jsonl"].write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), paths["parquet"])
    return paths


def measure_tables(inputs):
    """enwiki-00 with a row for each line, over the time of the plain file"""
    paths = write_tables(inputs)
    for step, function in {"vocabulary": cs.Corpus.vocabulary, "count": cs.count}.items():
        plain_seconds = time_call(partial(function, cs.Corpus(inputs.first_shard), threads=THREADS)).seconds
        for table_format, path in paths.items():
            seconds = time_call(partial(function, cs.Corpus(path, text_column="text"), threads=THREADS)).seconds
            label = f"{step}, {table_format}, {seconds:.2f} s"
            if table_format == "parquet":
                report_row(label, f"{seconds / plain_seconds:8.2f} x")
            else:
                report_upper_limit(label, seconds / plain_seconds, 2, "x")


def measure_exchange(inputs, word_count=400_000):
    """400,000 x 300 vectors as word2vec text"""
    vectors = np.random.default_rng(0).standard_normal((word_count, 300), np.float32)
    space = cs.Space([f"word{index}" for index in range(word_count)], vectors)
    path = inputs.directory / "vectors.txt"
    has_gensim = is_installed("gensim")

    peer_seconds = None
    if has_gensim:
        peer_seconds = time_call(partial(cs.to_gensim(space).save_word2vec_format, str(path))).seconds
    seconds = time_call(partial(cs.export, space, path, threads=THREADS), time_limit=10).seconds
    report_speedup("write", seconds, "gensim", peer_seconds, target=5)

    if has_gensim:
        from gensim.models import KeyedVectors

        peer_seconds = time_call(partial(KeyedVectors.load_word2vec_format, str(path))).seconds
    seconds = time_call(partial(cs.read_vectors, path, threads=THREADS)).seconds
    report_speedup("read", seconds, "gensim", peer_seconds, target=10)


SUITES = {
    "budget": measure_memory_budget,
    "large": measure_large_corpus,
    "limits": check_integer_limits,
    "cluster": measure_cluster,
    "tables": measure_tables,
    "exchange": measure_exchange,
}
