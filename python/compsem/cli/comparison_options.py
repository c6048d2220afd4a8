"""The options of a comparison, which `compare` and `plot` share."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated

from typer import Option

import compsem as cs
from compsem.cli.corpus_options import CorpusOptions
from compsem.cli.input_files import load_space
from compsem.cli.options import Memory, Seed, Threads
from compsem.cli.word_lists import make_word_list_option, parse_word_lists
from compsem.errors import UsageError
from compsem.storage import file_kinds
from compsem.storage.serialization import is_saved_file

_SAVED_COMPARISON_OPTIONS = ("space", "positive_words", "negative_words", "threads", "memory", "work_dir")


@dataclass(frozen=True)
class ComparisonOptions:
    """Comparing.

    These are the parameters of `compsem.compare`, and the poles of an axis. The first three are lists only
    so that a repetition can be rejected.
    """

    by: Annotated[list[str] | None, Option(metavar="COLUMN", help="The metadata column that groups the documents.")] = (
        None
    )
    bins: Annotated[
        list[str] | None,
        Option(metavar="WIDTH|EDGES", help="Bin years: 10 for decades, 1945 for two periods, or 1800,1900,2000."),
    ] = None
    cluster: Annotated[
        list[str] | None,
        Option(metavar="COLUMN|none", help="The column to cluster by, such as the speaker.  [default: inferred]"),
    ] = None
    controls: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A column to control for. Repeat it, or use commas.")
    ] = None
    words: Annotated[list[str] | None, make_word_list_option("Test only these words, phrases and patterns")] = None
    reference: Annotated[
        str | None, Option(metavar="NAME", help="The reference group of contrasts.  [default: the first]")
    ] = None
    space: Annotated[
        str | None, Option("--space", metavar="SPACE", help="Context vectors.  [default: learned from the corpus]")
    ] = None
    encoder: Annotated[
        str | None, Option(metavar="NAME|DIRECTORY", help="Test the --words in the states of this transformer.")
    ] = None
    numerals: Annotated[bool, Option("--numerals", help="Rank numerals too.")] = False
    positive_words: Annotated[list[str] | None, make_word_list_option("The positive pole of an axis")] = None
    negative_words: Annotated[list[str] | None, make_word_list_option("The negative pole of that axis")] = None
    min_count: Annotated[int, Option(help="Test a word in the groups in which it occurs this often.")] = 20
    min_documents: Annotated[
        int | None, Option(help="Also require this many documents or clusters.  [default: 10]")
    ] = None
    min_score: Annotated[
        float | None, Option(help="The score that a significant word exceeds.  [default: from the corpus-wide change]")
    ] = None
    max_size: Annotated[int, Option(help="Test at most this many of the most frequent words.")] = 10_000
    window: Annotated[int, Option(help="Context window size, on each side.")] = 5
    dim: Annotated[int, Option(help="The dimensions of the shared space.")] = 64
    permutations: Annotated[int, Option(help="Random sign flips of the clusters, for the p-values.")] = 999
    resamples: Annotated[int, Option(help="Bootstrap resamples, for the stability of neighbors.")] = 200
    alpha: Annotated[float, Option(help="The family-wise error rate.")] = 0.01
    seed: Seed = 0
    threads: Threads = None
    memory: Memory = None
    work_dir: Annotated[
        str | None, Option(metavar="WORK_DIR", help="Directory for work files.  [default: the temporary directory]")
    ] = None

    @property
    def has_axis(self) -> bool:
        """Whether the options define an axis, or raise `UsageError` if they name only one pole."""
        if bool(self.positive_words) != bool(self.negative_words):
            raise UsageError("An axis needs both --positive-words and --negative-words.")
        return bool(self.positive_words)

    def open_comparison(
        self, inputs: list[str], corpus_options: CorpusOptions, default_words: list[str] | None = None
    ) -> "cs.Comparison":
        """Load a saved comparison, or compare the groups of the corpus in `inputs`, or without `--by` the inputs.

        Args:
            inputs: The command's inputs.
            corpus_options: How to read a corpus.
            default_words: The targets if there is no `--words`.

        Raises:
            UsageError: If an option is repeated, malformed or without effect, or there is neither `--by` nor a second
                input.
        """
        if is_saved_comparison(inputs):
            return self._load_comparison(inputs[0], corpus_options)
        by = _get_single_value("--by", self.by, "To cross columns, add a column that combines them.")
        bins = _parse_bins(_get_single_value("--bins", self.bins, "Separate edges with commas."))
        cluster = _get_single_value("--cluster", self.cluster, "Name the column with the larger clusters.")
        if by is None and len(set(inputs)) < 2:
            raise UsageError("Name the column that groups the documents with --by, or give two corpora.")
        return cs.compare(
            {path: corpus_options.open([path]) for path in inputs} if by is None else corpus_options.open(inputs),
            by=by,
            bins=bins,
            cluster=cluster,
            controls=[name.strip() for value in self.controls or [] for name in value.split(",")],
            words=parse_word_lists(self.words, corpus_options.encoding) if self.words else default_words,
            reference=self.reference,
            space=None if self.space is None else load_space(self.space, corpus_options.encoding),
            encoder=self.encoder,
            numerals=self.numerals,
            min_count=self.min_count,
            min_documents=self.min_documents,
            min_score=self.min_score,
            max_size=self.max_size,
            window=self.window,
            dim=self.dim,
            permutations=self.permutations,
            resamples=self.resamples,
            alpha=self.alpha,
            seed=self.seed,
            threads=self.threads,
            memory=self.memory,
            work_dir=self.work_dir,
        )

    def build_axis(self, comparison: "cs.Comparison", encoding: str) -> "cs.Axis":
        """Build the axis between the two poles, in `--space` or else in the context vectors of `comparison`."""
        space = comparison.context_space if self.space is None else load_space(self.space, encoding)
        positive_words = parse_word_lists(self.positive_words, encoding)
        return space.build_axis(positive_words, parse_word_lists(self.negative_words, encoding))

    def _load_comparison(self, path: str, corpus_options: CorpusOptions) -> "cs.Comparison":
        for options in (self, corpus_options):
            for field in fields(options):
                is_allowed = field.name in (*_SAVED_COMPARISON_OPTIONS, "encoding")
                if not is_allowed and getattr(options, field.name) not in (field.default, []):
                    option = "--" + field.name.replace("_", "-")
                    raise UsageError(f"{option} has no effect on a saved comparison. Remove it, or give the corpus.")
        if self.space is not None and not self.has_axis:
            raise UsageError("With a saved comparison, --space is only the space of an axis. Remove it.")
        comparison: cs.Comparison = cs.load(path)
        return comparison


def is_saved_comparison(inputs: list[str]) -> bool:
    """Return whether `inputs` is one file that `Comparison.save` wrote."""
    if len(inputs) != 1 or not os.path.isfile(inputs[0]):
        return False
    return is_saved_file(inputs[0]) and file_kinds.COMPARISON.matches(Path(inputs[0]))


def _get_single_value(option: str, values: list[str] | None, remedy: str) -> str | None:
    if not values:
        return None
    if len(values) > 1:
        raise UsageError(f"{option} can be given only once, and was given as {values}. {remedy}")
    return values[0]


def _parse_bins(text: str | None) -> int | list[float] | None:
    if text is None:
        return None
    try:
        return [float(edge) for edge in text.split(",")] if "," in text else int(text)
    except ValueError:
        raise UsageError(f"--bins must be an integer width or comma-separated edges, not {text!r}.") from None
