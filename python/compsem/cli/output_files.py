"""Options that name output files. Each declares what it writes, for the overwrite rule."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from compsem.storage import file_kinds
from compsem.storage.file_kinds import FileKind
from compsem.storage.overwrite import OutputFile


@dataclass(frozen=True)
class Writes:
    """Marks a parameter as an output path, inside its `Annotated` type.

    Attributes:
        kind: The kind of file written, or a function from the path and all the command's arguments to the
            files written.
    """

    kind: FileKind | Callable[[str, Mapping[str, Any]], list[OutputFile]]

    def list_outputs(self, path: str, arguments: Mapping[str, Any]) -> list[OutputFile]:
        """List the files that the command writes when the parameter has the value `path`."""
        if isinstance(self.kind, FileKind):
            return [OutputFile(path, self.kind)]
        return self.kind(path, arguments)


OUTPUT_OPTION = Option("--output", "-o", metavar="PATH", help="The output path.")
CSV_OPTION = Option(metavar="FILE", help="Also write the result as a table.")

CountsOutput = Annotated[str, OUTPUT_OPTION, Writes(file_kinds.COUNTS)]
Html = Annotated[
    str | None, Option(metavar="FILE", help="Also write a self-contained HTML page."), Writes(file_kinds.PAGE)
]
Force = Annotated[bool, Option("--force", help="Replace an existing file of another kind, unless it is an input.")]
