"""Runs the examples in the README and the docs: `pycon` blocks as doctests, and `console` blocks as commands."""

import doctest
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from compsem.cli.commands.demo import get_demo_directory
from compsem.discourse.coreference.annotations import read_annotated
from support.in_process_cli import invoke_cli

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(pycon|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if BLOCK.search(page.read_text())]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_in_shell(command):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(command, shell=True, capture_output=True, text=True, env=environment)
    assert result.returncode == 0, f"{command}\n{result.stderr}"
    return result.stdout


def run_command(command):
    """Return the standard output. A plain `compsem` command runs in this process, which has its imports loaded."""
    program, *tokens = shlex.shlex(command, posix=True, punctuation_chars=True)
    has_operator = any(re.fullmatch(r"[();<>|&]+", token) for token in tokens)
    if program != "compsem" or has_operator:
        return run_in_shell(command)
    # The shell expands quotes and patterns.
    _, *arguments, _ = run_in_shell(rf"printf '%s\0' {command}").split("\0")
    return invoke_cli(*arguments)


def run_console_block(block):
    for command, expected in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
        output = run_command(command)
        assert not expected or doctest.OutputChecker().check_output(expected, output, FLAGS), f"{command}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_give_their_output(page, request, tmp_path, monkeypatch):
    text = page.read_text()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "speeches").symlink_to(get_demo_directory() / "speeches")
    (tmp_path / "speeches.csv").symlink_to(get_demo_directory() / "metadata.csv")
    for name, path in {
        "plays": "corpus/shakespeare",
        "downloads": "corpus",
        "lexical": "lexical",
        "sst": "sst",
    }.items():
        if f"{name}/" in text:
            (tmp_path / name).symlink_to(request.getfixturevalue("data") / path)
    if "novel.txt" in text:
        (excerpt,) = request.getfixturevalue("extract_archive")(
            "coref/litbank.tar.zst", "105_persuasion_brat.conll"
        ).iterdir()
        (tmp_path / "novel.txt").write_text(read_annotated(excerpt)[0].text)
    if re.search(r"cs\.parse\(|compsem parse|cs\.discourse", text):
        request.getfixturevalue("english")
    names = {}
    for kind, block in BLOCK.findall(text):
        if kind == "console":
            run_console_block(block)
        else:
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs


def test_notebook_cells_print_their_saved_output(english, capsys):
    notebook = json.loads((ROOT / "docs/tutorials/worked-examples.ipynb").read_text(encoding="utf-8"))
    names = {}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
            (output,) = cell["outputs"]
            assert capsys.readouterr().out == "".join(output["text"])
