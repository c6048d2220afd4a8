"""The subcommands of `compsem train` for composition models."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

import compsem as cs
from compsem.cli.corpus_options import ReadingOptions
from compsem.cli.input_files import load_space, read_list_entries, read_word_list
from compsem.cli.model_summary import save_and_report
from compsem.cli.options import Encoding, Inputs, Json, Memory, SpacePath, Threads
from compsem.cli.output_files import OUTPUT_OPTION, Writes
from compsem.storage import file_kinds

ModelOutput = Annotated[str, OUTPUT_OPTION, Writes(file_kinds.COMPOSITION_MODEL)]
MinCount = Annotated[int, Option(help="Learn from the phrases that occur at least this often.")]
MaxSize = Annotated[int, Option(help="Learn from at most this many phrases of a kind.")]
Labels = Annotated[
    str, Argument(metavar="LABELS", help="A table of phrases, each with y if metaphorical and n if not.")
]
_PHRASE_MODEL_SUMMARIES = {
    "weighted": "Fit the weights of the weighted additive model.",
    "dilation": "Fit the factor of the dilation model.",
    "full-additive": "Fit the matrices of the full additive model.",
    "lexical": "Fit lexical functions: a matrix for each adjective or verb.",
    "cocomposition": "Fit the selectional preferences of the co-composition model.",
    "tensor": "Learn a tensor for each transitive verb.",
    "relational": "Build each transitive verb's matrix from its subjects and objects.",
}


def _make_phrase_command(name: str, summary: str) -> Callable[..., None]:
    default_kind = "subject_verb_object" if name in ("tensor", "relational") else "adjective_noun"

    def train_phrase_model(
        space: SpacePath,
        inputs: Inputs,
        output: ModelOutput,
        *,
        kind: Annotated[
            str | None, Option(metavar="NAME", help=f"The kind of phrase in parsed text.  [default: {default_kind}]")
        ] = None,
        phrases: Annotated[
            str | None, Option(metavar="FILE", help="Learn from these phrases, one on each line, in any text.")
        ] = None,
        min_count: MinCount = 5,
        max_size: MaxSize = 200_000,
        reading: ReadingOptions,
        threads: Threads = None,
        memory: Memory = None,
        json: Json = False,
    ) -> None:
        corpus = reading.open(inputs)
        listed_phrases = read_list_entries(phrases, reading.encoding) if phrases else None
        phrase_kind = kind if phrases else (kind or default_kind).replace("-", "_")

        def fit() -> Any:
            model: Any = cs.compose.MODELS[name](load_space(space))
            observed = cs.compose.observe(
                corpus,
                model.space,
                listed_phrases,
                kind=phrase_kind,
                min_count=min_count,
                max_size=max_size,
                threads=threads,
                memory=memory,
            )
            return model.fit(observed, threads=threads)

        save_and_report(output, json, fit)

    train_phrase_model.__doc__ = (
        f"{summary}\n\n\b\nExample:\n  compsem train {name} wiki.space wiki.conllu -o {name}.model"
    )
    return train_phrase_model


def train_sentences(
    space: SpacePath,
    inputs: Inputs,
    output: ModelOutput,
    *,
    min_count: MinCount = 5,
    max_size: MaxSize = 100_000,
    reading: ReadingOptions,
    threads: Threads = None,
    memory: Memory = None,
    json: Json = False,
) -> None:
    """Fit lexical functions that compose sentences along a dependency parse.

    \b
    Example:
      compsem train sentences wiki.space wiki.conllu -o sentences.model
    """
    corpus = reading.open(inputs)
    options: dict[str, Any] = {"min_count": min_count, "max_size": max_size, "threads": threads, "memory": memory}
    save_and_report(
        output,
        json,
        lambda: cs.compose.Syntactic(load_space(space)).fit(corpus, **options),
    )


def train_senses(
    space: SpacePath,
    inputs: Inputs,
    output: ModelOutput,
    *,
    words: Annotated[
        str | None, Option(metavar="FILE", help="The words whose senses to induce.  [default: the 1,000 most frequent]")
    ] = None,
    max_senses: Annotated[int, Option(help="Maximum number of senses for each word.")] = 6,
    reading: ReadingOptions,
    threads: Threads = None,
    memory: Memory = None,
    json: Json = False,
) -> None:
    """Induce word senses, for disambiguation before composition.

    \b
    Example:
      compsem train senses wiki.space wiki.txt -o senses.model
    """
    corpus = reading.open(inputs)
    target_words = read_word_list(words, reading.encoding)

    def fit() -> Any:
        model = cs.compose.Senses(load_space(space), max_senses=max_senses)
        return model.fit(corpus, target_words, threads=threads, memory=memory)

    save_and_report(output, json, fit)


def _read_first_label_set(path: str, encoding: str) -> Any:
    from compsem.evaluate.datasets.phrase_sets import read_labels

    return next(iter(read_labels(path, encoding).values()))


def train_metaphors(
    space: SpacePath,
    labels: Labels,
    inputs: Inputs,
    output: ModelOutput,
    *,
    reading: ReadingOptions,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Learn adjectives' literal and metaphorical functions.

    \b
    Example:
      compsem train metaphors wiki.space labels.csv wiki.conllu -o metaphors.model
    """
    corpus = reading.open(inputs)
    labeled_phrases = _read_first_label_set(labels, reading.encoding)

    def fit() -> Any:
        from compsem.compose.phrases.observed_vectors import observe_listed

        model = cs.compose.Metaphors(load_space(space))
        observed = observe_listed(
            corpus, model.space, [phrase for phrase, _ in labeled_phrases], ["adjective_noun"], threads
        )
        return model.fit(observed, labeled_phrases, threads=threads)

    save_and_report(output, json, fit)


def train_metaphor_classifier(
    space: SpacePath, labels: Labels, output: ModelOutput, encoding: Encoding = "utf-8", json: Json = False
) -> None:
    """Train a metaphor classifier on the word vectors of phrases.

    \b
    Example:
      compsem train metaphor-classifier wiki.space labels.csv -o metaphors.model
    """
    labeled_phrases = _read_first_label_set(labels, encoding)
    save_and_report(output, json, lambda: cs.compose.MetaphorClassifier(load_space(space)).fit(labeled_phrases))


COMMANDS = {name: _make_phrase_command(name, summary) for name, summary in _PHRASE_MODEL_SUMMARIES.items()}
COMMANDS |= {
    "sentences": train_sentences,
    "senses": train_senses,
    "metaphors": train_metaphors,
    "metaphor-classifier": train_metaphor_classifier,
}
