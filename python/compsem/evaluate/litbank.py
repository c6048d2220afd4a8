"""Evaluation of speakers, characters and chains on LitBank."""

from collections.abc import Iterable
from typing import Any

from compsem.discourse.common.token_table import Span
from compsem.discourse.coreference.annotations import AnnotatedDocument
from compsem.discourse.coreference.annotations.litbank import read_litbank
from compsem.discourse.coreference.api import resolve_batch
from compsem.discourse.coreference.books.analysis import BookAnalysis
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.resolution import Resolution
from compsem.discourse.coreference.resolver import Resolver
from compsem.discourse.coreference.training.book_alignment import (
    find_gold_chains,
    find_gold_people,
    find_gold_speakers,
    find_named_people,
)
from compsem.errors import StrPath
from compsem.evaluate.chain_metrics import count_chain_matches
from compsem.evaluate.coreference import pool_chain_counts
from compsem.numerics.statistics import compute_pooled_ratios

type _Ratios = dict[str, tuple[int, int]]


def books(
    files: StrPath | Iterable[StrPath],
    *,
    encoding: str = "utf-8",
    model: Resolver | StrPath = "fast",
    encoder: StrPath | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> dict[str, Any]:
    """Run a resolver on the raw text of LitBank's excerpts, and score its speakers, characters and chains.

    Args:
        files: `.ann` files in LitBank's directory `coref/tsv`, or that directory. The quotations are read from
            `quotations/tsv` beside it.
        encoding: The encoding of files without a byte order mark.
        model: The resolver, as in `discourse.resolve`.
        encoder: A directory with the accurate model's encoder, which is otherwise loaded by name.
        device: The device of the encoder.
        threads: The number of threads. By default all cores.

    Returns:
        Scores by name, with bootstrap standard errors over documents under `NAME_error`.

        - `speaker_accuracy`: the share of annotated quotations that are detected with exactly their words, and whose
            predicted speaker has the head of an annotated mention of the right entity.
        - `speaker_name_accuracy`: of the quotations by named people, the share whose `name` is a character that is
            mostly that person. `speaker_name_precision`: of the annotated quotations that have a `name`, the share
            for which it is right.
        - `quotation_recall`: the share of annotated quotations that are detected.
        - `character_recall`: the share of named people who are a character. `character_precision`: the share of
            characters that are a named person, each person counting once.
        - `conll_f1` and the other metrics of `score_chains`, under LitBank's protocol: exact spans, with singletons,
            and only the mentions that a classifier assigns to LitBank's entity types.

    Raises:
        DataError: If there is no `.ann` file, or one is malformed.
    """
    documents = read_litbank(files, encoding)
    texts = [document.text for document in documents]
    return score_books(documents, resolve_batch(texts, model=model, encoder=encoder, device=device, threads=threads))


def score_books(documents: list[AnnotatedDocument], resolutions: Iterable[Resolution]) -> dict[str, Any]:
    """Score the resolutions of LitBank's documents.

    Args:
        documents: The gold annotations.
        resolutions: The resolution of each document's text.

    Returns:
        The scores that `books` describes.
    """
    chain_counts = []
    ratios = []
    for document, resolution in zip(documents, resolutions, strict=True):
        chain_counts.append(count_chain_matches(document.chains, _build_litbank_chains(resolution)))
        ratios.append(_count_ratios(document, resolution))
    sizes = {"documents": len(documents), "quotations": sum(len(document.quotations) for document in documents)}
    return compute_pooled_ratios(ratios) | pool_chain_counts(chain_counts) | sizes


def _get_litbank_span(resolution: Resolution, mention: Mention) -> Span:
    """Return the span of `mention` without a final possessive marker, which LitBank leaves out."""
    has_marker = mention.stop - mention.first > 1 and resolution.tokens.tags[mention.stop - 1] == "POS"
    return resolution.tokens.get_offsets(mention.first, mention.stop - has_marker)


def _build_litbank_chains(resolution: Resolution) -> list[list[Span]]:
    """Return the chains of the mentions that have one of LitBank's entity types, with singletons."""
    selected = BookAnalysis(resolution.tokens, resolution.mentions, resolution.chains).select_litbank_mentions()
    chains = []
    seen_spans: set[Span] = set()
    for chain in [*resolution.chains, *([mention] for mention in resolution.mentions)]:
        spans = {_get_litbank_span(resolution, mention) for mention in chain if mention in selected} - seen_spans
        seen_spans |= spans
        if spans:
            chains.append(sorted(spans))
    return chains


def _count_ratios(document: AnnotatedDocument, resolution: Resolution) -> _Ratios:
    """Return the numerator and denominator of each metric of speakers and characters in one document."""
    gold_chains = find_gold_chains(document, resolution)
    named_people = set(find_named_people(document).values())
    characters = resolution.characters
    people = find_gold_people(document, resolution.tokens, characters)
    # Of two characters with one name, the more frequent one is scored.
    person_by_name = {character.name: person for character, person in zip(characters[::-1], people[::-1], strict=True)}
    listed_count = len(named_people.intersection(people))

    quotations = resolution.quotations
    gold_speakers = find_gold_speakers(document, [(quotation.start, quotation.end) for quotation in quotations])
    detected_count = 0
    correct_count = 0
    name_results = []
    for quotation, gold_speaker in zip(quotations, gold_speakers, strict=True):
        if gold_speaker is not None:
            detected_count += 1
            correct_count += quotation.speaker is not None and gold_chains.get(quotation.speaker) == gold_speaker
            if quotation.name is not None:
                name_results.append(person_by_name[quotation.name] == gold_speaker)
    named_count = sum(quotation.speaker_chain in named_people for quotation in document.quotations)
    return {
        "speaker_accuracy": (correct_count, len(document.quotations)),
        "speaker_name_accuracy": (sum(name_results), named_count),
        "speaker_name_precision": (sum(name_results), len(name_results)),
        "quotation_recall": (detected_count, len(document.quotations)),
        "character_recall": (listed_count, len(named_people)),
        "character_precision": (listed_count, len(characters)),
    }
