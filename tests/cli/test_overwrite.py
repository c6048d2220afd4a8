"""The overwrite rule, on every command and output option. The cases are enumerated from the application."""

import inspect
import itertools
import os
import typing

import compsem as cs
import pytest
from compsem.cli.app import make_app
from compsem.cli.command import is_input_parameter
from compsem.cli.output_files import Writes

ESSAY = "My only copy of this essay.\n"
# Every other metavar of a string parameter must mark an input or belong to an output.
NON_PATH_METAVARS = {
    "NAME",
    "COLUMN",
    "UNIT",
    "SIZE",
    "ADDRESS",
    "TEXT",
    "PHRASE",
    "WORD",
    "WORD_A",
    "WORD_B",
    "WORD_C",
    "WORK_DIR",
    "COLUMN=VALUE",
    "[FIELD=]NAME",
    "PATTERN",
}


def collect_commands(app, prefix=""):
    commands = {prefix + command.name: command.callback for command in app.registered_commands}
    for group in app.registered_groups:
        commands |= collect_commands(group.typer_instance, f"{prefix}{group.name} ")
    return commands


COMMANDS = collect_commands(make_app([]))


def list_parameters(name, predicate):
    return [parameter for parameter in inspect.signature(COMMANDS[name]).parameters.values() if predicate(parameter)]


def get_metadata(parameter):
    return getattr(parameter.annotation, "__metadata__", ())


def is_output_parameter(parameter):
    return any(isinstance(item, Writes) for item in get_metadata(parameter))


def get_value_type(parameter):
    """The parameter's type without `Annotated` and `| None`."""
    annotation = getattr(parameter.annotation, "__origin__", parameter.annotation)
    return typing.get_args(annotation)[0] if isinstance(annotation, typing.Union) else annotation


def invoke_command(name, **paths):
    """Call a command with `paths`, the defaults, and a path that does not exist for each other required parameter."""
    arguments = {}
    for parameter in list_parameters(name, lambda parameter: True):
        value = paths.get(parameter.name, parameter.default)
        if value is parameter.empty:
            value = f"absent-{parameter.name}"
        is_list = isinstance(value, str) and get_value_type(parameter) == list[str]
        arguments[parameter.name] = [value] if is_list else value
    COMMANDS[name](**arguments)


OUTPUTS = [(name, parameter.name) for name in COMMANDS for parameter in list_parameters(name, is_output_parameter)]
INPUTS_AND_OUTPUTS = [
    (name, parameter.name, output)
    for name, output in OUTPUTS
    for parameter in list_parameters(name, is_input_parameter)
]
OUTPUT_PAIRS = [
    (name, first, second) for (name, first), (other, second) in itertools.combinations(OUTPUTS, 2) if name == other
]


@pytest.fixture
def essay(write_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_file("essay.txt", ESSAY)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_path_parameter_is_declared(name):
    for parameter in list_parameters(name, lambda parameter: get_value_type(parameter) in (str, list[str])):
        metavar = get_metadata(parameter)[0].metavar.removesuffix("...")
        is_choice = "|" in metavar
        is_declared = is_input_parameter(parameter) or is_output_parameter(parameter)
        assert is_declared or is_choice or metavar in NON_PATH_METAVARS, parameter.name
        description = (get_metadata(parameter)[0].help or "").lower()
        if parameter.name in ("output", "html", "csv") or description.startswith(("write", "also write", "save")):
            assert is_output_parameter(parameter), parameter.name


def test_enumeration_finds_commands_and_subcommands():
    assert {("export", "output"), ("resolve", "html"), ("train lexical", "output")} <= set(OUTPUTS)
    assert {("build", "vocabulary", "output"), ("relations", "topics", "output")} <= set(INPUTS_AND_OUTPUTS)


@pytest.mark.parametrize(("name", "output"), OUTPUTS)
def test_output_does_not_replace_a_file_of_another_kind(essay, name, output):
    with pytest.raises(cs.UsageError, match=r"essay\.txt exists.*--force"):
        invoke_command(name, **{output: "essay.txt"})
    assert essay.read_text() == ESSAY


@pytest.mark.parametrize(("name", "input_name", "output"), INPUTS_AND_OUTPUTS)
def test_output_does_not_replace_an_input_even_with_force(essay, name, input_name, output):
    with pytest.raises(cs.UsageError, match="also an input"):
        invoke_command(name, **{input_name: str(essay), output: "essay.txt"}, force=True)
    assert essay.read_text() == ESSAY


@pytest.mark.parametrize(("name", "first", "second"), OUTPUT_PAIRS)
def test_output_does_not_replace_another_output(essay, name, first, second):
    with pytest.raises(cs.UsageError, match="two outputs"):
        invoke_command(name, **{first: "result", second: "./result"}, force=True)


@pytest.mark.parametrize("corpus", [".", "*.txt", "symbolic-link", "hard-link"])
def test_input_is_recognized_under_another_name(essay, corpus):
    os.symlink(essay, "symbolic-link")
    os.link(essay, "hard-link")
    with pytest.raises(cs.UsageError, match="also an input"):
        invoke_command("build", inputs=corpus, output="essay.txt", force=True)


def test_redirected_standard_input_is_an_input(run_cli, essay):
    with essay.open() as file:
        assert "also an input" in run_cli("count", "-", "-o", essay, "--force", stdin=file, code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "name", "content"),
    [
        ("demo", "demo.html", "<!doctype html>\n<title>Comparison</title>"),
        ("export absent -o m.npz", "m.rows.txt", ESSAY),
        ("export absent -o numbers.txt", "numbers.txt", "1945 12\nA year and a month\n"),
        ("compare absent --csv data.csv", "data.csv", "\ufeffid,text\r\n1,a\r\n"),
        ("resolve absent --json -o data.jsonl", "data.jsonl", '{"name": "a", "text": "b"}\n'),
        ("plot absent word -o photo.png", "photo.png", b"\x89PNG\r\n\x1a\n"),
        ("train sentiment --train absent -o m", "m.checkpoint", ESSAY),
    ],
)
def test_user_file_with_a_matching_suffix_is_not_replaced(run_cli, write_file, arguments, name, content):
    write_file(name, content)
    assert f"{name} exists" in run_cli(*arguments.split(), code=2).stderr


def test_counts_do_not_replace_a_space(run_cli, corpus_file, topic_space, tmp_path):
    topic_space.save(tmp_path / "s")
    assert "is not saved counts" in run_cli("count", corpus_file, "-o", "s", code=2).stderr


def test_force_replaces_a_file_of_another_kind(run_cli, corpus_file, essay):
    run_cli("count", corpus_file, "-o", essay, "--force")
    assert isinstance(cs.load(essay), cs.Counts)


@pytest.mark.parametrize(
    "arguments",
    [
        {"name": "build", "inputs": "topics.txt", "output": "out", "dim": 4},
        {"name": "count", "inputs": "topics.txt", "output": "out"},
        {"name": "export", "path": "s", "output": "out.txt"},
        {"name": "export", "path": "s", "output": "out.txt", "format": "glove"},
        {"name": "export", "path": "s", "output": "out.bin"},
        {"name": "export", "path": "c", "output": "out.npz"},
        {"name": "export", "path": "c", "output": "out.mtx"},
        {"name": "export", "path": "c", "output": "out", "format": "compsem"},
        {"name": "plot", "inputs": "s", "word": "the", "output": "out.png"},
        {"name": "plot", "inputs": "s", "word": "the", "output": "out.svg"},
        {"name": "compare", "inputs": ["s", "s"], "align": True, "csv": "out.csv"},
        {"name": "parse", "inputs": "story.txt", "output": "out.conllu.gz", "processes": 1},
        {"name": "resolve", "inputs": "story.txt", "output": "out", "json": True, "html": "h", "csv": "t"},
        {"name": "resolve", "inputs": "story.txt", "output": "out", "conll": True},
        {"name": "resolve", "inputs": "story.txt", "output": "out", "corefud": True},
        {"name": "resolve", "inputs": "story.txt", "rewrite": True, "csv": "t"},
        {"name": "resolve", "inputs": "story.txt", "characters": True, "csv": "t"},
        {"name": "relations", "inputs": "story.txt", "output": "out", "json": True, "html": "h", "csv": "t"},
        {"name": "relations", "inputs": "story.txt", "output": "out", "json": True, "summary": 0.5},
        {"name": "relations", "inputs": "story.txt", "output": "out", "json": True, "coherence": True},
        *({"name": "relations", "inputs": "story.txt", "output": f"out.{suffix}"} for suffix in ("rs3", "dis", "rsd")),
    ],
    ids=lambda arguments: " ".join(map(str, arguments.values())),
)
def test_command_replaces_its_own_earlier_output(
    english, essay, corpus_file, topic_space, topic_counts, write_file, tmp_path, arguments
):
    write_file("story.txt", "Mary sold her boat because she needed money. Then she left the town.")
    topic_space.save("s")
    topic_counts.save("c")
    output = tmp_path / arguments.get("output", arguments.get("csv"))
    invoke_command(**arguments)
    os.utime(output, (0, 0))
    invoke_command(**arguments)
    assert output.stat().st_mtime > 0
