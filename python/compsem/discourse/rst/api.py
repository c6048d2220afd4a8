"""The public functions that run the rhetorical parser."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from compsem.corpus.corpus import Corpus
from compsem.discourse.common.encoder import compute_scaled_states, load_model_encoder
from compsem.discourse.common.sources import Source, check_single_source, iter_token_tables
from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.rst.elements import SAME_UNIT
from compsem.discourse.rst.parser import RhetoricalParser, build_unit_table
from compsem.discourse.rst.shift_reduce import SpanPair
from compsem.discourse.rst.span_features import SpanFeaturizer
from compsem.discourse.rst.tree import RhetoricalTree
from compsem.errors import DataError, StrPath
from compsem.runtime.threads import limit_blas_threads, limit_torch_threads

BASELINES = ("cues",)


class Reading(NamedTuple):
    """One way in which a sentence may relate to the next.

    Attributes:
        relation: Name of the relation.
        nuclearity: `"NS"`, `"SN"` or `"NN"`.
        probability: Probability of this combination.
    """

    relation: str
    nuclearity: str
    probability: float


def relations(
    text: Source,
    *,
    model: RhetoricalParser | StrPath = "fast",
    encoder: StrPath | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> RhetoricalTree:
    """Split an English text into discourse units, and join them into a tree of rhetorical relations.

    Args:
        text: A string, the `Path` of a file, or a `Document`.
        model: `"fast"`, `"accurate"`, the baseline `"cues"`, or a trained model or its file.
        encoder: A directory with a copy of the model's encoder, which is otherwise loaded by its name.
        device: The PyTorch device of the encoder.
        threads: Number of cores to use. By default all.

    Returns:
        The tree.

    Raises:
        UsageError: If `text` is not one text, or `model` is unknown.
        DataError: If `encoder` is not the one that `model` was trained with.
        MissingExtraError: If spaCy, its English model or the encoder is not available.

    Examples:
        >>> import compsem as cs
        >>> print(cs.discourse.relations("Max fell because John pushed him."))
        root
          N  Max fell
          S causal-cause  because John pushed him.
    """
    check_single_source(text, "relations")
    return next(relations_batch([text], model=model, encoder=encoder, device=device, threads=threads))


def relations_batch(
    texts: Iterable[Source] | Corpus,
    *,
    model: RhetoricalParser | StrPath = "fast",
    encoder: StrPath | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> Iterator[RhetoricalTree]:
    """Run `relations` on many texts, which are parsed in batches on all cores.

    Args:
        texts: Strings, paths and `Document`s, or a corpus, in which a plain file is by default one document.
        model: As for `relations`.
        encoder: As for `relations`.
        device: As for `relations`.
        threads: As for `relations`.

    Returns:
        An iterator over the tree of each text, in order.

    Raises:
        UsageError: If `texts` is a single string. The other errors are those of `relations`.
    """
    parser = RhetoricalParser.open(model, BASELINES)
    loaded_encoder = load_model_encoder(parser.metadata.encoder, encoder, device)

    def parse_document(tokens: TokenTable) -> RhetoricalTree:
        with limit_blas_threads(1), limit_torch_threads(threads):
            return parser.parse(tokens, loaded_encoder, baseline=model in BASELINES)

    processes = threads if loaded_encoder is None else 1  # an encoder uses all the cores itself
    return map(parse_document, iter_token_tables(texts, entities=False, processes=processes))


def relation_between(
    first: str,
    second: str,
    *,
    model: RhetoricalParser | StrPath = "fast",
    encoder: StrPath | None = None,
    device: str = "auto",
) -> list[Reading]:
    """Rank the ways in which one sentence may relate to the next.

    Args:
        first: A sentence.
        second: The sentence after it.
        model: `"fast"`, `"accurate"`, or a trained model or its file.
        encoder: As for `relations`.
        device: As for `relations`.

    Returns:
        Every combination of relation and nuclearity, the most probable first. The probabilities sum to 1.

    Raises:
        DataError: If `first` or `second` has no words.

    Examples:
        >>> import compsem as cs
        >>> readings = cs.discourse.relation_between("The plan was cheap.", "However, it failed.")
        >>> readings[0].relation.startswith("adversative")
        True
    """
    if not all(isinstance(sentence, str) and sentence.strip() for sentence in (first, second)):
        raise DataError("A relation needs two sentences. first and second must be strings that are not empty.")
    parser = RhetoricalParser.open(model)
    loaded_encoder = load_model_encoder(parser.metadata.encoder, encoder, device)
    (tokens,) = iter_token_tables([f"{first} {second}"], entities=False, processes=1)
    split, _ = tokens.find_overlapping_words(len(first) + 1, len(first) + 2)
    if not 0 < split < len(tokens):
        raise DataError("A relation needs two sentences. first and second must both contain words.")
    states = None if loaded_encoder is None else compute_scaled_states(loaded_encoder, tokens)
    units = build_unit_table(tokens, [0, split], states, parser.cue_lexicon, parser.cue_classifier)
    (probabilities,) = parser.predict_labels(SpanFeaturizer(units), [SpanPair(*units.leaves)], [{}]).tolist()
    readings = [
        Reading(label.relation, label.nuclearity, probability)
        for label, probability in zip(parser.labels, probabilities, strict=True)
        if label.relation != SAME_UNIT
    ]
    total = sum(reading.probability for reading in readings)
    normalized = [reading._replace(probability=reading.probability / total) for reading in readings]
    return sorted(normalized, key=lambda reading: -reading.probability)
