import importlib.util
import os
import random
import signal
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import compsem as cs
import pytest
from hypothesis import HealthCheck, settings
from support.in_process_cli import run_in_process

ROOT = Path(__file__).parent.parent

# Test processes run in parallel, and OpenMP or OpenBLAS threads that spin while they wait would starve the others.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

settings.register_profile(
    "compsem",
    deadline=None,
    derandomize="CI" in os.environ,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("compsem")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """In CI, a test that lacks its data or a package has not passed."""
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def cases():
    return ROOT / "tests" / "cases"


@pytest.fixture(scope="session")
def data():
    directory = Path(os.environ.get("COMPSEM_DATA", ROOT.parent / "shared" / "data"))
    if not directory.is_dir():
        pytest.skip("needs the public data sets: set COMPSEM_DATA (see docs/reference/benchmarks.md)")
    return directory.resolve()


@pytest.fixture
def write_file(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def work_dir(tmp_path, monkeypatch):
    """An empty directory that is also the temporary one."""
    directory = tmp_path / "work"
    directory.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(directory))
    return directory


@pytest.fixture
def run_cli(tmp_path):
    """Runs the command line, and checks its exit code and that it shows no traceback."""

    def run_cli(*arguments, code=0, **options):
        command = [sys.executable, "-m", "compsem", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=600, **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == code, result.stderr
        return result

    return run_cli


@pytest.fixture
def call_cli(tmp_path, monkeypatch):
    """Like `run_cli`, but in this process, so that PyTorch and spaCy are imported only once."""
    monkeypatch.chdir(tmp_path)
    return run_in_process


@pytest.fixture(scope="session")
def topics():
    """Lines of words from one of eight topics: `t3w7` is word 7 of topic 3."""
    rng = random.Random(0)
    weights = [1 / (rank + 1) for rank in range(40)]
    lines = []
    for _ in range(4000):
        topic = rng.randrange(8)
        words = [f"t{topic}w{word}" for word in rng.choices(range(40), weights, k=rng.randint(3, 20))]
        lines.append(" ".join(rng.choice(["the", "of"]) if rng.random() < 0.2 else word for word in words))
    return lines


@pytest.fixture(scope="session")
def topic_counts(topics):
    return cs.count(cs.Corpus.from_texts(topics), cs.Window(3))


@pytest.fixture(scope="session")
def topic_space(topic_counts):
    return topic_counts.ppmi().svd(16)


@pytest.fixture(scope="session")
def extract_archive(data, tmp_path_factory):
    """Extracts the files of a data archive whose names have one of the suffixes into one directory."""

    def extract_archive(name, *suffixes):
        directory = tmp_path_factory.mktemp("unpacked")
        with tarfile.open(data / name, mode="r|zst") as archive:
            for member in archive:
                if member.name.endswith(suffixes):
                    (directory / Path(member.name).name).write_bytes(archive.extractfile(member).read())
        return directory

    return extract_archive


@pytest.fixture(scope="session")
def gum(extract_archive):
    """The directory of GUM's CoNLL-U files."""
    return extract_archive("coref/gum-conllu.tar.zst", ".conllu")


@pytest.fixture(scope="session")
def english():
    if not importlib.util.find_spec("en_core_web_sm"):
        pytest.skip("needs spaCy's model: python -m spacy download en_core_web_sm")


def pytest_configure():
    """A shell starts a background job with Ctrl-C ignored, which the commands under test would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
