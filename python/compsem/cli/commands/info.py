"""`compsem info`."""

from json import dumps

from compsem.cli.input_files import load_file
from compsem.cli.model_summary import describe_artifact, format_description
from compsem.cli.options import AnyPath, Encoding, Json
from compsem.cli.printing import print_result


def info(path: AnyPath, encoding: Encoding = "utf-8", json: Json = False) -> None:
    """Show the size and settings of a saved space, counts or model.

    \b
    Example:
      compsem info news.space
    """
    description = describe_artifact(load_file(path, encoding))
    settings = dict(description["settings"])
    if tokenizer := description.get("tokenizer"):
        settings["tokenizer"] = tokenizer | {name: len(tokenizer[name]) for name in ("stop_words", "phrases")}
    setting_rows = [(name, dumps(value)) for name, value in settings.items()]
    print_result(json, description, [*format_description(description), *setting_rows])
