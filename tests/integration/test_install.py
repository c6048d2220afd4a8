"""Installs compsem as users do, into a clean environment outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# These tests check the packaging. Unoptimized builds that share their dependencies save several minutes.
BUILD_ENVIRONMENT = {
    "CARGO_TARGET_DIR": str(ROOT / "target/install-tests"),
    "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",
    "CARGO_PROFILE_RELEASE_LTO": "off",
    "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "16",
}


def run_command(*command, **options):
    environment = os.environ | BUILD_ENVIRONMENT
    environment.pop("PYTHONPATH", None)
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment, **options)


def check_command(*command, **options):
    result = run_command(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def build_source(route, python, directory):
    """Return what to pass to `pip install`."""
    if route == "git":
        if not (ROOT / ".git").exists():
            pytest.skip("needs a git checkout")
        return f"git+{ROOT.as_uri()}"
    arguments = ["sdist"] if route == "sdist" else ["build", "--release", "--locked", "--interpreter", python]
    check_command(sys.executable, "-m", "maturin", *arguments, "--out", directory, cwd=ROOT)
    (archive,) = directory.glob("compsem-*.tar.gz" if route == "sdist" else "compsem-*-abi3-*.whl")
    return archive


@pytest.fixture(scope="module")
def shared_environment(tmp_path_factory):
    """One environment for all routes: the dependencies are installed once, and PyO3 is built for one interpreter."""
    directory = tmp_path_factory.mktemp("environment")
    check_command(sys.executable, "-m", "venv", directory)
    return directory


@pytest.fixture
def bin_directory(shared_environment):
    """The scripts directory of an environment without compsem."""
    yield shared_environment / "bin"
    check_command(shared_environment / "bin/pip", "uninstall", "--yes", "compsem")


@pytest.mark.parametrize("route", ["wheel", "sdist", "git"])
def test_clean_install_runs_the_main_job(route, bin_directory, tmp_path):
    source = build_source(route, bin_directory / "python", tmp_path)
    check_command(bin_directory / "pip", "install", "--no-compile", source)
    check_command(bin_directory / "python", ROOT / "tests/support/smoke.py", "base")
    scheme = "git+file" if route == "git" else "file"
    error_message = run_command(bin_directory / "compsem", "demo", cwd=tmp_path).stderr
    assert f'pip install "compsem[demo] @ {scheme}://' in error_message
