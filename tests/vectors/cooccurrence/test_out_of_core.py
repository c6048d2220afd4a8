"""Counting on disk. `small_limits` makes a small corpus take every code path of a huge one."""

import gc
import itertools
import os
import random
import resource
import shutil
import signal

import compsem as cs
import dask
import numpy as np
import pytest
from compsem.corpus.readers import file_source
from compsem.runtime import executors, memory_estimates, resources
from compsem.runtime.execution import ExecutionContext
from compsem.storage import atomic_write
from compsem.vectors.cooccurrence import counting, external_merge, merging, out_of_core
from compsem.vectors.space import weighting
from distributed import Client, LocalCluster, WorkerPlugin
from support import reference

OPTIONS = {"context": cs.Window(4, weighting="linear"), "subsample": 1e-3, "min_count": 3}


@pytest.fixture
def corpus_directory(write_file, tmp_path):
    rng = random.Random(0)
    for number in range(5):
        words = (f"w{int(rng.paretovariate(0.3)) % 3000}" + " \n"[rng.random() < 0.01 * number] for _ in range(40_000))
        write_file(f"corpus/{number}.txt", "".join(words))
    return tmp_path / "corpus"


@pytest.fixture
def expected(corpus_directory):
    return cs.count(corpus_directory, **OPTIONS)


@pytest.fixture
def small_limits(monkeypatch, expected, work_dir):
    monkeypatch.setattr(counting, "COUNTING_BYTES_PER_TOKEN", 10**12)
    monkeypatch.setattr(file_source, "_MIN_SHARD_BYTES", 200_000)
    monkeypatch.setattr(out_of_core, "_MAX_RUN_TOKENS", 17_000)
    monkeypatch.setattr(external_merge, "_MAX_FAN_IN", 3)
    monkeypatch.setattr(memory_estimates, "BLOCK_CELLS", 1)


def test_out_of_core_counts_equal_in_memory_counts(corpus_directory, expected, small_limits, work_dir):
    counts = cs.count(corpus_directory, **OPTIONS)
    assert counts.block_matrix.on_disk
    assert len(counts.block_matrix.row_blocks) > 1
    reference.assert_same_counts(counts, expected)
    assert counts.summary == expected.summary
    assert counts["w1", "w2"] == expected["w1", "w2"]
    assert list(work_dir.glob("*/*.tokens")) == []
    assert {path.stat().st_size for path in work_dir.glob("*/run-*")} == {0}
    del counts
    assert os.listdir(work_dir) == []


def test_count_restarts_on_disk_when_text_exceeds_estimate(corpus_directory, expected, monkeypatch):
    class Lines:
        def __iter__(self):
            return (line for path in sorted(corpus_directory.iterdir()) for line in path.read_text().splitlines())

    monkeypatch.setattr(
        counting, "COUNTING_BYTES_PER_TOKEN", resources.ResourceLimits.from_arguments().get_available_bytes() // 50_000
    )
    reference.assert_same_counts(cs.count(cs.Corpus.from_texts(Lines()), **OPTIONS), expected)


def test_weighting_and_svd_stream_from_disk(corpus_directory, expected, small_limits, monkeypatch, tmp_path):
    in_memory = expected.ppmi(smoothing=0.75)
    monkeypatch.setattr(weighting, "WEIGHTING_BUFFER_BYTES", 10**15)
    sparse = cs.count(corpus_directory, **OPTIONS).ppmi(smoothing=0.75)
    assert sparse.index.vectors.on_disk
    sparse.save(tmp_path / "sparse")
    assert cs.load(tmp_path / "sparse").neighbors("w5") == in_memory.neighbors("w5")
    np.testing.assert_allclose(sparse.svd(10).vectors, in_memory.svd(10).vectors, atol=1e-4)


def test_block_directory_round_trips_and_detects_damage(corpus_directory, expected, small_limits, tmp_path):
    path = tmp_path / "saved.counts"
    expected.save(path)
    for _ in range(2):
        cs.count(corpus_directory, **OPTIONS).save(path)
    cs.load(path).save(path)
    reference.assert_same_counts(cs.load(path), expected)
    last = sorted(path.glob("rows-*"))[-1]
    last.write_bytes(last.read_bytes()[:-1] + b"\xee")
    with pytest.raises(cs.DataError, match="damaged"):
        cs.load(path).ppmi()
    last.unlink()
    with pytest.raises(cs.DataError, match="missing"):
        cs.load(path)
    expected.save(path)
    assert path.is_file()


@pytest.mark.parametrize("fits", [False, True])
def test_merge_accepts_counts_on_disk(corpus_directory, small_limits, monkeypatch, fits):
    monkeypatch.setattr(merging, "estimate_merge_bytes", lambda *cell_counts: 0 if fits else 10**15)
    addends = [cs.count(path, min_count=1) for path in sorted(corpus_directory.iterdir())]
    merged = cs.merge(addends)
    assert addends[0].block_matrix.on_disk is True
    assert merged.block_matrix.on_disk is not fits
    reference.assert_same_counts(merged, cs.count(corpus_directory, min_count=1))


def run_until_killed(step, job):
    """Run `job` in a child that is killed at its `step`th rename. Return false if it finished first."""
    if (child := os.fork()) == 0:
        rename_numbers = itertools.count(1)
        replace = os.replace

        def replace_or_die(*paths):
            if next(rename_numbers) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            replace(*paths)

        os.replace = replace_or_die
        try:
            job()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.parametrize("run_tokens", [17_000, 2**28])
def test_count_resumes_after_kill_at_any_step(
    corpus_directory, expected, small_limits, work_dir, tmp_path, monkeypatch, run_tokens
):
    monkeypatch.setattr(out_of_core, "_MAX_RUN_TOKENS", run_tokens)
    path = tmp_path / "out.counts"
    written = []
    resolve_output_path = atomic_write.resolve_output_path

    def record_output_path(output_path):
        written.append(output_path)
        return resolve_output_path(output_path)

    monkeypatch.setattr(atomic_write, "resolve_output_path", record_output_path)

    def job():
        cs.count(corpus_directory, **OPTIONS).save(path)

    job()
    steps = len(written)
    for step in range(1, steps + 1):
        shutil.rmtree(path)
        assert run_until_killed(step, job)
        assert not path.exists()
        written.clear()
        job()
        reference.assert_same_counts(cs.load(path), expected)
        # At most the token file of an unfinished shard is written resumed.
        assert len(written) <= steps - step + 2
        assert os.listdir(work_dir) == []
    assert steps > 8


@pytest.mark.parametrize("change", ["text", "settings"])
def test_count_restarts_when_inputs_change(corpus_directory, small_limits, change, monkeypatch):
    assert run_until_killed(12, lambda: cs.count(corpus_directory, **OPTIONS))
    options = OPTIONS | {"seed": int(change == "settings")}
    if change == "text":
        path = corpus_directory / "0.txt"
        before = (corpus_directory / "0.txt").stat()
        path.write_text(path.read_text().replace("w1", "w7"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    resumed = cs.count(corpus_directory, **options)
    monkeypatch.undo()
    reference.assert_same_counts(resumed, cs.count(corpus_directory, **options))


@pytest.mark.parametrize("in_memory", [False, True])
def test_count_removes_stale_work_directories(
    corpus_directory, small_limits, work_dir, write_file, in_memory, monkeypatch
):
    other = write_file("other.txt", (corpus_directory / "0.txt").read_text())
    assert run_until_killed(2, lambda: cs.count(other, **OPTIONS))
    unrelated = os.listdir(work_dir)
    assert run_until_killed(12, lambda: cs.count(corpus_directory, **OPTIONS))
    write_file("corpus/new.txt", "w1 w2")
    monkeypatch.setattr(counting, "COUNTING_BYTES_PER_TOKEN", 32 if in_memory else 10**12)
    assert cs.count(corpus_directory, **OPTIONS).summary.files == 6
    assert os.listdir(work_dir) == unrelated


@pytest.mark.parametrize("limit", [resource.RLIMIT_FSIZE, resource.RLIMIT_NOFILE])
def test_count_handles_file_size_and_descriptor_limits(
    corpus_directory, expected, small_limits, work_dir, monkeypatch, limit
):
    """A full disk is one clear error, and a hundred runs need only a few open files."""
    monkeypatch.setattr(out_of_core, "_MAX_RUN_TOKENS", 2000)
    monkeypatch.setattr(external_merge, "_MAX_FAN_IN", 32)
    before = resource.getrlimit(limit)
    resource.setrlimit(
        limit, (100_000 if limit == resource.RLIMIT_FSIZE else len(os.listdir("/dev/fd")) + 12, before[1])
    )
    try:
        if limit == resource.RLIMIT_FSIZE:
            with pytest.raises(cs.FileError, match="too large"):
                cs.count(corpus_directory, **OPTIONS)
        else:
            reference.assert_same_counts(cs.count(corpus_directory, **OPTIONS, threads=2), expected)
    finally:
        resource.setrlimit(limit, before)
    gc.collect()
    assert os.listdir(work_dir) == []


def test_count_cleans_up_after_unreadable_file(corpus_directory, small_limits, work_dir):
    corpus = cs.Corpus(corpus_directory)
    (corpus_directory / "4.txt").unlink()
    (corpus_directory / "4.txt").mkdir()
    with pytest.raises(cs.FileError, match=r"4\.txt"):
        cs.count(corpus)
    assert os.listdir(work_dir) == []


def test_count_reports_required_memory(corpus_directory):
    with pytest.raises(MemoryError, match=r"needs about \d+MB"):
        cs.count(corpus_directory, memory="10MB")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    # By default the cluster gives up on a killed worker after 15 seconds, which a restart on a busy machine exceeds.
    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"}),
        LocalCluster(**options, scheduler_kwargs={"dashboard": False}) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_cluster_results_equal_local_results(
    corpus_directory, expected, small_limits, client, work_dir, run_cli, tmp_path
):
    reference.assert_same_counts(cs.count(corpus_directory, **OPTIONS, client=client, work_dir=work_dir), expected)
    options = {"dim": 10, "window": 4, "subsample": 1e-3, "min_count": 3}
    space = cs.build(corpus_directory, **options, client=client, work_dir=work_dir)
    np.testing.assert_allclose(space.vectors, cs.build(expected, 10).vectors, atol=1e-4)
    run_cli("count", corpus_directory, "-o", "out", "--scheduler", client.scheduler.address)
    reference.assert_same_counts(cs.load(tmp_path / "out"), cs.count(corpus_directory))
    texts = cs.Corpus.from_texts(["a b"] * 5)
    assert cs.count(texts, client=client, work_dir=work_dir)["a", "b"] == 5
    (corpus_directory / "3.txt").write_bytes(b"fine\n\xff")
    with pytest.raises(cs.DataError, match=r"3\.txt, line 2"):
        cs.count(corpus_directory, client=client, work_dir=work_dir)
    assert os.listdir(work_dir) == []


@pytest.mark.parametrize("file_prefix", ["part-", "run-", "rows-"])
def test_cluster_count_survives_killed_worker(
    corpus_directory, expected, small_limits, client, work_dir, tmp_path, file_prefix
):
    flag = str(tmp_path / "killed")

    class KillingPlugin(WorkerPlugin):
        """Kills the first worker that has just finished a file of the chosen kind."""

        def setup(self, worker):
            self.replace = replace = os.replace

            def replace_and_die(source, target):
                replace(source, target)
                if os.path.basename(target).startswith(file_prefix) and not os.path.exists(flag):
                    open(flag, "w").close()
                    os.kill(os.getpid(), signal.SIGKILL)

            os.replace = replace_and_die

        def teardown(self, worker):
            os.replace = self.replace

    client.wait_for_workers(2, timeout=120)
    client.register_plugin(KillingPlugin(), name="killer")
    counts = cs.count(corpus_directory, **OPTIONS, client=client, work_dir=work_dir)
    client.wait_for_workers(2, timeout=120)
    client.unregister_worker_plugin("killer")
    assert os.path.exists(flag)
    reference.assert_same_counts(counts, expected)


def test_cluster_rejects_worker_with_other_version(corpus_directory, client, work_dir):
    def set_version(version):
        from compsem import _core

        _core.VERSION = version

    workers = list(client.nthreads())[:1]
    client.run(set_version, "0.0.1", workers=workers)
    try:
        with pytest.raises(cs.ClusterError, match=r"has compsem 0\.0\.1, and this process has"):
            cs.count(corpus_directory, client=client, work_dir=work_dir)
    finally:
        client.run(set_version, cs.__version__, workers=workers)


def test_cluster_times_out_without_workers(monkeypatch):
    monkeypatch.setattr(executors, "_LOST_WORKERS_TIMEOUT_SECONDS", 0)
    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster, set_as_default=False) as client:
        executor = executors.create_executor(resources.ResourceLimits.from_arguments(), client)
        cluster.sync(cluster.workers[0].close)
        with pytest.raises(cs.ClusterError, match="no worker for 0 seconds"):
            executor.map(max, [1], ExecutionContext(1), [1])


def test_build_checks_svd_size_before_counting(corpus_directory, small_limits, work_dir, monkeypatch):
    monkeypatch.delattr(out_of_core.OutOfCoreCounter, "count_contexts")
    with pytest.raises(cs.DataError, match="Cannot make 5000 dimensions"):
        cs.build(corpus_directory, 5000)
    assert os.listdir(work_dir) == []


def test_build_removes_counts_from_disk_before_svd(corpus_directory, small_limits, work_dir, monkeypatch):
    listings = []
    reduce_space = cs.Space.svd

    def list_work_files_and_reduce(*arguments, **options):
        listings.append(os.listdir(work_dir))
        return reduce_space(*arguments, **options)

    monkeypatch.setattr(cs.Space, "svd", list_work_files_and_reduce)
    cs.build(corpus_directory, 10, subsample=None)
    assert listings == [[]]


def test_limit_counting_threads_returns_new_context():
    execution = ExecutionContext(8)
    limited = external_merge.limit_counting_threads(execution, available_bytes=1, column_count=10)
    assert limited.threads == 1
    assert limited.progress is execution.progress
    assert execution.threads == 8


def test_saved_results_contain_no_absolute_path(corpus_directory, small_limits, work_dir, write_file, tmp_path):
    write_file("corpus/invalid.txt", b"w1\n\xff")
    corpus = cs.Corpus(corpus_directory, documents="file", on_error="skip")
    cs.count(corpus, work_dir=work_dir).save(tmp_path / "saved.counts")
    cs.build(corpus, 3, method="lsa", work_dir=work_dir).save(tmp_path / "saved.space")
    for path in [tmp_path / "saved.space", tmp_path / "saved.counts" / "manifest.safetensors"]:
        assert os.fsencode(tmp_path) not in path.read_bytes()
