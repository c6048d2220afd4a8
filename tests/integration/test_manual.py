"""The manual's navigation, links and references are complete. `make docs` checks the rendered site."""

import importlib
import inspect
import re
import runpy
import tomllib
from pathlib import Path

import lazy_loader
import pytest

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
API_ENTRY = re.compile(r"^::: (\S+)\n(?: +options:\n +members: \[([^]]*)\])?", re.MULTILINE)
SUBPACKAGES = ("compose", "discourse", "evaluate", "neural")


def list_navigation_paths(entry):
    if isinstance(entry, str):
        return [entry]
    children = entry.values() if isinstance(entry, dict) else entry
    return [path for child in children for path in list_navigation_paths(child)]


def list_exported_names():
    package = importlib.import_module("compsem")
    _, _, names = lazy_loader.attach_stub(package.__name__, package.__file__)
    exported_names = [f"compsem.{name}" for name in names if name not in SUBPACKAGES]
    for subpackage in SUBPACKAGES:
        module = importlib.import_module(f"compsem.{subpackage}")
        exported_names += [f"{module.__name__}.{name}" for name in module.__all__]
    return exported_names


def list_members(cls):
    instance_attributes = [name for base in cls.__mro__ for name in inspect.get_annotations(base)]
    return [*dir(cls), *instance_attributes]


@pytest.fixture(scope="module")
def api_entries():
    """The qualified name and the member names of each entry in the API reference."""
    text = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("reference/api/*.md"))
    return [(name, re.findall(r"\w+", members)) for name, members in API_ENTRY.findall(text)]


def test_api_reference_lists_each_exported_name_once(api_entries):
    assert sorted(name for name, _ in api_entries) == sorted(list_exported_names())


def test_api_reference_lists_only_existing_members(api_entries):
    unknown_members = []
    for name, members in api_entries:
        module_name, _, attribute = name.rpartition(".")
        item = getattr(importlib.import_module(module_name), attribute)
        known_members = list_members(item) if members else []
        unknown_members += [f"{name}.{member}" for member in members if member not in known_members]
    assert unknown_members == []


def test_command_reference_is_current():
    script = runpy.run_path(ROOT / "scripts/write_reference.py")
    assert script["PAGE_PATH"].read_text(encoding="utf-8") == script["format_page"](), "Run make format."


def test_navigation_lists_each_page_once():
    config = tomllib.loads((ROOT / "zensical.toml").read_text(encoding="utf-8"))
    pages = [path.relative_to(DOCS).as_posix() for pattern in ("*.md", "*.ipynb") for path in DOCS.rglob(pattern)]
    assert sorted(list_navigation_paths(config["project"]["nav"])) == sorted(pages)


@pytest.mark.parametrize(
    "page", sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")]), ids=lambda page: page.relative_to(ROOT).as_posix()
)
def test_links_have_a_target(page):
    """Check the links as a Git host resolves them, which includes the pages outside the site."""
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
