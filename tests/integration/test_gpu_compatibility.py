"""GPU images often have Python 3.12, so `compsem.neural` and everything that it imports must work there."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

NEWER_MODULES = {"annotationlib", "compression", "concurrent.interpreters", "string.templatelib"}
NEWER_TYPING_NAMES = {"NoDefault", "ReadOnly", "TypeIs", "get_protocol_members", "is_protocol"}

_LIST_MODULES = """
import json, sys
import compsem.neural
print(json.dumps([module.__file__ for name, module in sys.modules.items() if name.startswith("compsem")]))
"""


@pytest.fixture(scope="module")
def source_files():
    paths = json.loads(subprocess.check_output([sys.executable, "-c", _LIST_MODULES]))
    return [Path(path) for path in paths if path.endswith(".py")]


def list_imported_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_neural_sources_use_only_python_3_12(source_files):
    assert len(source_files) > 20
    forbidden = NEWER_MODULES | {f"typing.{name}" for name in NEWER_TYPING_NAMES} | {"copy.replace"}
    for path in source_files:
        tree = ast.parse(path.read_text(encoding="utf-8"), path, feature_version=(3, 12))
        imported = set(list_imported_names(tree))
        assert not forbidden & (imported | {name.partition(".")[0] for name in imported}), path


def test_extension_has_the_stable_abi_of_python_3_12():
    assert "abi3-py312" in (Path(__file__).parents[2] / "rust/bindings/Cargo.toml").read_text()
