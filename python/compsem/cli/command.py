"""The wrapper around every command function, which expands option groups and applies the overwrite rule."""

import dataclasses
import functools
import glob
import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, override

from typer import Typer
from typer.core import TyperCommand
from typer.models import ParameterInfo

from compsem.cli.output_files import Force, Writes
from compsem.errors import CompsemError
from compsem.storage.overwrite import OutputFile, check_overwrite

# A parameter whose metavar has one of these words names files that the command reads, unless it has `Writes`.
INPUT_METAVARS = frozenset(
    {"FILE", "PATH", "DIRECTORY", "TABLE", "CORPUS", "SPACE", "MODEL", "COUNTS", "LABELS", "KEY", "RESPONSE"}
)
_STANDARD_INPUT_DESCRIPTOR = 0


class _Command(TyperCommand):
    @override
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Drop the ellipsis of a metavar such as `CORPUS...`, since typer appends another."""
        return [re.sub(r"\.{3}(?=[]}]\.{3}$)", "", piece) for piece in super().collect_usage_pieces(ctx)]


def add_command(app: Typer, name: str, command: Callable[..., None] | Typer) -> None:
    """Add a command function, or an application of subcommands, to `app`."""
    if isinstance(command, Typer):
        first_sentence = (command.info.help or "").partition(".")[0]
        app.add_typer(command, name=name, short_help=f"{first_sentence}.")
    else:
        first_line = (command.__doc__ or "").partition("\n")[0]
        app.command(name, cls=_Command, short_help=first_line)(_wrap_command(command))


def _wrap_command(command: Callable[..., None]) -> Callable[..., None]:
    """Adapt a command function for typer.

    Each dataclass parameter becomes one option for each of its fields. A command with outputs gains `--force`,
    and runs only if its outputs pass `check_overwrite`.
    """
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)
    if any(_find_annotation(parameter, Writes) is not None for parameter in parameters):
        parameters.append(inspect.Parameter("force", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Force))

    @functools.wraps(command)
    def run_command(**arguments: Any) -> None:
        outputs = _list_outputs(parameters, arguments)
        check_overwrite(outputs, _iter_inputs(parameters, arguments), force=arguments.pop("force", False))
        for name, group in groups.items():
            arguments[name] = group(**{field.name: arguments.pop(field.name) for field in dataclasses.fields(group)})
        command(**arguments)

    keyword_parameters = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run_command.__signature__ = inspect.Signature(keyword_parameters)  # type: ignore[attr-defined]
    return run_command


def is_input_parameter(parameter: inspect.Parameter) -> bool:
    """Return whether the values of `parameter` can name files that the command reads."""
    declaration = _find_annotation(parameter, ParameterInfo)
    output_declaration = _find_annotation(parameter, Writes)
    if declaration is None or output_declaration is not None:
        return False
    return not INPUT_METAVARS.isdisjoint(re.findall(r"\w+", declaration.metavar or ""))


def _find_annotation[T](parameter: inspect.Parameter, kind: type[T]) -> T | None:
    metadata = getattr(parameter.annotation, "__metadata__", ())
    return next((item for item in metadata if isinstance(item, kind)), None)


def _list_outputs(parameters: Iterable[inspect.Parameter], arguments: Mapping[str, Any]) -> list[OutputFile]:
    outputs: list[OutputFile] = []
    for parameter in parameters:
        declaration = _find_annotation(parameter, Writes)
        if declaration and arguments[parameter.name] is not None:
            outputs += declaration.list_outputs(arguments[parameter.name], arguments)
    return outputs


def _iter_inputs(parameters: Iterable[inspect.Parameter], arguments: Mapping[str, Any]) -> Iterator[str | int]:
    """Yield every file that the arguments name, with patterns and directories expanded."""
    yield _STANDARD_INPUT_DESCRIPTOR
    for parameter in filter(is_input_parameter, parameters):
        value = arguments[parameter.name] or []
        for path in [value] if isinstance(value, str) else value:
            yield from _expand_path(os.path.expanduser(path))


def _expand_path(pattern: str) -> Iterator[str]:
    """Yield the paths that `pattern` matches and the corpus files below them, without opening a pipe."""
    from compsem.corpus.readers.factory import find_files

    for path in [pattern] if os.path.lexists(pattern) else glob.iglob(pattern, recursive=True):
        yield path
        if os.path.isdir(path):
            with suppress(CompsemError):  # the command reports an empty or unreadable directory itself
                sources, _ = find_files(path)
                yield from (source.path for source in sources)
