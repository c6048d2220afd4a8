"""Installs one wheel in many clean environments: `make installs`, or some with `make installs ONLY=extras`.

extras   each extra does its job with nothing else installed
newest   the tests pass on conda-forge's newest Python, which needs micromamba. Extras without a build are left out
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
EXTRAS = [name for name in PYPROJECT["project"]["optional-dependencies"] if name != "all"]
UV = os.environ.get("UV", "uv")


def run_command(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def create_environment(directory, base_python=sys.executable):
    run_command(UV, "venv", "--quiet", "--python", base_python, directory)
    return directory / "bin/python"


def install_packages(python, *arguments):
    run_command(UV, "pip", "install", "--quiet", "--python", python, *arguments, cwd=ROOT)
    has_spacy = subprocess.run([python, "-c", "import spacy"], capture_output=True).returncode == 0
    if has_spacy:
        run_command(ROOT / "scripts/install_conda_packages.sh", python, stdout=subprocess.DEVNULL)


def check_extras(wheel, directory):
    for extra in ["base", *EXTRAS]:
        python = create_environment(directory / extra)
        install_packages(python, wheel if extra == "base" else f"{wheel}[{extra}]")
        run_command(python, ROOT / "tests/support/smoke.py", extra)
        print(f"{extra}: works", flush=True)


def check_newest_python(wheel, directory):
    prefix = directory / "conda"
    run_command("micromamba", "create", "--quiet", "--yes", "--prefix", prefix, "--channel", "conda-forge", "python")
    python = create_environment(directory / "newest", prefix / "bin/python")
    install_packages(python, wheel, "--group", "dev")
    for extra in EXTRAS:
        try:
            install_packages(python, "--only-binary", ":all:", f"{wheel}[{extra}]")
        except subprocess.CalledProcessError:
            print(f"{extra}: not published for this Python", flush=True)
    environment = {name: value for name, value in os.environ.items() if name != "CI"}
    run_command(
        python, "-m", "pytest", "--ignore", "tests/integration/test_install.py", "tests", cwd=ROOT, env=environment
    )


CHECKS = {"extras": check_extras, "newest": check_newest_python}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="compsem-installs-") as directory:
        run_command(
            sys.executable, "-m", "maturin", "build", "--quiet", "--release", "--locked", "--out", directory, cwd=ROOT
        )
        (wheel,) = Path(directory).glob("*.whl")
        for name in sys.argv[1:] or CHECKS:
            CHECKS[name](wheel, Path(directory))
