"""`compsem resolve`."""

import dataclasses
import functools
import operator
import os
import sys
from collections.abc import Callable, Iterable
from typing import Annotated, Any

from typer import Option

import compsem as cs
from compsem.cli import resolution_formats as formats
from compsem.cli.alias_files import read_aliases
from compsem.cli.corpus_options import ReadingOptions
from compsem.cli.discourse_io import (
    InferenceOptions,
    OutputOptions,
    Rows,
    open_texts,
    select_output_format,
    write_reports,
    write_text,
)
from compsem.cli.options import Inputs, Json
from compsem.errors import UsageError


def resolve(
    inputs: Inputs,
    *,
    model: Annotated[
        str, Option(metavar="NAME|FILE", help="fast, accurate, pairwise, salience, or a trained model's file.")
    ] = "fast",
    markup: Annotated[
        str, Option(metavar="NAME", help="The kind of text: auto, markdown, transcript, email or plain.")
    ] = "auto",
    rewrite: Annotated[bool, Option("--rewrite", help="Give the text with its pronouns replaced.")] = False,
    chunks: Annotated[
        bool,
        Option("--chunks", help="Give a line of JSON for each rewritten paragraph, with its offsets and entities."),
    ] = False,
    scope: Annotated[
        str | None,
        Option(metavar="sentence|paragraph", help="Replace only what each such unit needs to be read alone."),
    ] = None,
    threshold: Annotated[
        float | None, Option(help="The minimum confidence at which --rewrite replaces a pronoun.")
    ] = None,
    characters: Annotated[bool, Option("--characters", help="List the people, the most mentioned first.")] = False,
    quotations: Annotated[bool, Option("--quotations", help="List the quotations, with their speakers.")] = False,
    aliases: Annotated[
        list[str] | None,
        Option(metavar="FILE|NAME=ALIAS,...", help="A person's other names, or a file of such lines or of JSON."),
    ] = None,
    explain: Annotated[bool, Option("--explain", help="Show each pronoun's candidates.")] = False,
    conll: Annotated[bool, Option("--conll", help="Give the chains as CoNLL-2012.")] = False,
    corefud: Annotated[bool, Option("--corefud", help="Give the parse and the chains as CorefUD.")] = False,
    outputs: OutputOptions,
    reading: ReadingOptions,
    inference: InferenceOptions,
    json: Json = False,
) -> None:
    """Find what the pronouns in English text refer to.

    Each plain file is one document, unless --documents says otherwise. With --json, each document is one line.
    --csv lists the mentions, or the changes, characters or quotations that the options select.

    \b
    Examples:
      compsem resolve story.txt
      compsem resolve story.txt --rewrite --model accurate -o rewritten.txt
      compsem resolve manual/ --chunks -o chunks.jsonl
      compsem resolve novel.txt --quotations --aliases "Louisa=Mrs. Bounderby,Loo"
      compsem resolve reviews.csv --text-column text --json
    """
    output_format = select_output_format(
        rewrite=rewrite and not chunks,
        chunks=chunks,
        characters=characters,
        quotations=quotations,
        conll=conll,
        corefud=corefud,
        json=json and not (rewrite or chunks or characters or quotations),
    )
    for name, value in {"threshold": threshold, "scope": scope}.items():
        if value is not None and not rewrite and not chunks:
            raise UsageError(f"--{name} requires --rewrite or --chunks. Add --rewrite, or remove --{name}.")
    if chunks or scope is not None:
        from compsem.discourse.coreference.rewriting.scopes import Scope, parse_scope

        scope = Scope.PARAGRAPH if scope is None else parse_scope(scope)
    texts = open_texts(inputs, reading)
    resolutions: Iterable[Any] = cs.discourse.resolve_batch(
        texts,
        model=model,
        markup=markup,
        aliases=read_aliases(aliases, reading.encoding),
        explain=explain,
        **dataclasses.asdict(inference),
    )
    get_rows: Callable[[Any], Rows] = operator.methodcaller("rows")
    if rewrite or chunks:
        get_rows = functools.partial(formats.list_replacements, threshold=threshold, scope=scope)
    elif characters:
        get_rows = formats.list_characters
    elif quotations:
        get_rows = formats.list_quotations
    resolutions = write_reports(resolutions, outputs.html, outputs.csv, get_rows)
    if chunks:
        fragments = formats.format_chunks(resolutions, threshold, scope)
    elif json:
        fragments = formats.format_json(resolutions, rewrite, threshold, scope)
    elif output_format == "rewrite":
        fragments = formats.format_rewritten(resolutions, threshold, scope)
    elif output_format == "characters":
        fragments = formats.format_characters(resolutions)
    elif output_format == "quotations":
        fragments = formats.format_quotations(resolutions)
    elif output_format == "conll":
        fragments = (resolution.to_conll() for resolution in resolutions)
    elif output_format == "corefud":
        fragments = (resolution.to_conllu(f"d{number}.") for number, resolution in enumerate(resolutions, 1))
    elif outputs.output is not None:
        fragments = formats.format_chains(resolutions, colored=False, explain=explain)
    else:
        colored = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        sys.stdout.writelines(formats.format_chains(resolutions, colored=colored, explain=explain))
        return
    write_text(fragments, outputs.output)
