import pytest
from compsem.runtime import cgroups, threads
from threadpoolctl import threadpool_info, threadpool_limits


def test_read_cgroup_limits_includes_memory_high(write_file, tmp_path):
    write_file("root/job/memory.max", "max\n")
    write_file("root/job/memory.high", "5000\n")
    assert cgroups.read_cgroup_limits(write_file("cgroup", "0::/job\n"), tmp_path / "root") == [5000]


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/job/step", {"job/step/cpu.max": "max 100000", "job/cpu.max": "250000 100000"}, 3),
        ("0::/job", {"job/cpu.max": "400000 100000", "cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("4:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ("4:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
    ],
)
def test_read_cpu_quota_rounds_up_lowest_quota(write_file, tmp_path, membership, files, expected):
    for name, content in files.items():
        write_file(f"root/{name}", content + "\n")
    assert cgroups.read_cpu_quota(write_file("cgroup", membership + "\n"), tmp_path / "root") == expected


@pytest.mark.parametrize(("quota", "expected"), [(3, 3), (100, 64), (None, 64)])
def test_default_thread_count_follows_cpu_quota(monkeypatch, quota, expected):
    monkeypatch.setattr(threads, "_count_visible_cores", lambda: 64)
    monkeypatch.setattr(threads, "_get_cpu_quota", lambda: quota)
    assert threads.resolve_thread_count(None) == expected
    assert threads.resolve_thread_count(8) == 8


def test_default_blas_thread_count_follows_cpu_quota(monkeypatch):
    monkeypatch.setattr(threads, "_count_visible_cores", lambda: 64)
    monkeypatch.setattr(threads, "_get_cpu_quota", lambda: 1)
    with threadpool_limits(3, user_api="blas"), threads.limit_blas_threads(None):
        assert {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"} == {1}
