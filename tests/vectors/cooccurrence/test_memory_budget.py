import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import compsem as cs
import pyarrow.parquet
from compsem.runtime import resources
from compsem.storage.work_directory import WorkDirectory
from support import reference


def test_concurrent_jobs_get_separate_work_directories(tmp_path):
    def work(job):
        for _ in range(150):
            with closing(WorkDirectory(tmp_path, "key")) as work_directory:
                (work_directory.path / "owner").write_text(str(job))
                time.sleep(0)
                assert (work_directory.path / "owner").read_text() == str(job)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_parse_size_accepts_units():
    sizes = {"500MB": 500e6, "4g": 4e9, "1.5 GiB": 1.5 * 2**30, "123": 123, 2e9: 2e9}
    assert {size: resources.parse_size(size) for size in sizes} == sizes


def test_read_cgroup_limits_reads_both_versions(write_file, tmp_path):
    write_file("root/job/memory.max", "4000\n")
    write_file("root/job/step/memory.max", "max\n")
    write_file("root/memory/old/memory.limit_in_bytes", "3000\n")
    membership = write_file("cgroup", "3:cpu:/other\n2:memory:/old\n0::/job/step\n")
    assert resources.read_cgroup_limits(membership, tmp_path / "root") == [3000, 4000]


def measure_peak_memory(*arguments):
    """Return a command's result and peak memory. A child inherits its parent's peak, so a small process starts it."""
    code = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == 'darwin' else 1024))"
    )
    command = [sys.executable, "-c", code, sys.executable, "-m", "compsem", *map(str, arguments), "--json"]
    result, _, peak = subprocess.check_output(command, text=True).strip().rpartition("\n")
    return json.loads(result), int(peak)


def test_memory_budget_bounds_whole_process(data, tmp_path, run_cli):
    path = data / "corpus/enwiki-00.txt.zst"
    counted, peak = measure_peak_memory(
        "count", path, "-o", tmp_path / "c", "--memory", "200MB", "--min-count", "1", "--threads", "16"
    )
    assert 12 * counted["cells"] > 200e6
    assert peak < 200e6
    reference.assert_same_counts(cs.load(tmp_path / "c"), cs.count(path, min_count=1))
    _, peak = measure_peak_memory("merge", tmp_path / "c", tmp_path / "c", "-o", tmp_path / "m", "--memory", "250MB")
    assert peak < 250e6
    error_message = run_cli("build", path, "-o", "s", "--memory", "200MB", "--dim", "50", code=1).stderr
    required_size = error_message.partition("needs about ")[2].split()[0]
    _, peak = measure_peak_memory("build", path, "-o", tmp_path / "s", "--memory", required_size, "--dim", "50")
    assert peak < resources.parse_size(required_size)
    assert sorted(os.listdir(tmp_path)) == ["c", "m", "s"]


def test_memory_budget_covers_parquet_reader(topics, tmp_path, run_cli):
    pyarrow.parquet.write_table(
        pyarrow.table({"text": [f"{line} {index}" for index in range(400) for line in topics]}), tmp_path / "t.parquet"
    )
    arguments = ["count", tmp_path / "t.parquet", "--text-column", "text", "-o", tmp_path / "c", "--memory"]
    assert "needs about" in run_cli(*arguments, "150MB", code=1).stderr
    _, peak = measure_peak_memory(*arguments, "300MB")
    assert peak < 300e6
