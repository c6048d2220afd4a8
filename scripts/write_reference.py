"""Writes `docs/reference/options.md` from the commands: `make format`. A test checks that it is current."""

import dataclasses
import inspect
import typing
from pathlib import Path

import typer
from compsem.cli.app import COMMANDS, import_command

PAGE_PATH = Path(__file__).parents[1] / "docs/reference/options.md"


def get_declaration(parameter):
    """Return the `Option` or `Argument` in a parameter's annotation, or `None`."""
    metadata = typing.get_args(parameter.annotation)[1:]
    return metadata[0] if metadata else None


def is_option(parameter):
    return isinstance(get_declaration(parameter), typer.models.OptionInfo)


def format_option(parameter):
    declaration = get_declaration(parameter)
    name = parameter.name.replace("_", "-")
    is_flag = isinstance(parameter.default, bool)
    flags = [flag for flag in (declaration.default, *(declaration.param_decls or ())) if isinstance(flag, str)]
    usage = ", ".join(flags) or (f"--{name}/--no-{name}" if is_flag else f"--{name}")
    if declaration.metavar:
        usage += f" {declaration.metavar}"
    default = "" if is_flag or parameter.default in (None, parameter.empty) else f" [default: {parameter.default}]"
    return f"- `{usage}`: {' '.join(declaration.help.split())}{default}"


def get_group_title(group):
    return group.__doc__.partition("\n")[0].rstrip(".")


def format_group_links(groups):
    titles = [get_group_title(group).lower() for group in groups]
    return "- The options for " + ", ".join(f"[{title}](#{title.replace(' ', '-')})" for title in titles)


def list_groups(command):
    annotations = [parameter.annotation for parameter in inspect.signature(command).parameters.values()]
    return list(filter(dataclasses.is_dataclass, annotations))


def format_command(name, command):
    groups = list_groups(command)
    usage = ["compsem", name]
    options = []
    for parameter in inspect.signature(command).parameters.values():
        if parameter.name == "json" or parameter.annotation in groups:
            continue
        if is_option(parameter):
            options.append(format_option(parameter))
        elif not get_declaration(parameter).hidden:
            usage.append(get_declaration(parameter).metavar)
    yield f"\n### `{' '.join(usage)}`\n\n{inspect.getdoc(command).splitlines()[0]}\n"
    yield from options
    if groups:
        yield format_group_links(groups)


def collect_commands():
    commands = {}
    for name in COMMANDS:
        command = import_command(name)
        if isinstance(command, typer.Typer):
            commands |= {f"{name} {info.name}": inspect.unwrap(info.callback) for info in command.registered_commands}
        else:
            commands[name] = command
    return commands


def format_command_reference():
    yield "# Command options\n"
    yield "Every command also takes `--json` and `--help`, and `--force` if it writes files."
    yield "[Command line](commands.md) describes the output, the exit codes and the overwrite rule."
    yield "\n## Commands"
    commands = collect_commands()
    for name, command in commands.items():
        yield from format_command(name, command)
    yield "\n## Shared options"
    for group in dict.fromkeys(group for command in commands.values() for group in list_groups(command)):
        yield f"\n### {get_group_title(group)}\n"
        if group.__base__ is not object:
            yield format_group_links([group.__base__])
        parameters = inspect.signature(group).parameters
        for name in inspect.get_annotations(group):
            yield format_option(parameters[name])


def format_page():
    return "\n".join(format_command_reference()) + "\n"


if __name__ == "__main__":
    PAGE_PATH.write_text(format_page(), encoding="utf-8")
