"""`compsem train`, which has a subcommand for each kind of model."""

import typer

from compsem.cli.command import add_command
from compsem.cli.commands.train import composition, discourse, neural

train = typer.Typer(
    no_args_is_help=True,
    help="""Train a model. Each command below takes --json.

    \b
    Example:
      compsem train lexical wiki.space wiki.conllu -o adjectives.model
    """,
)
for name, command in (composition.COMMANDS | neural.COMMANDS | discourse.COMMANDS).items():
    add_command(train, name, command)
