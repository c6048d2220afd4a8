"""Evaluation of a resolver on annotated text."""

import numbers
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from compsem.discourse.coreference.annotations import AnnotatedDocument, read_annotated
from compsem.discourse.coreference.api import resolve_batch
from compsem.discourse.coreference.mentions.attributes import PronounFamily
from compsem.discourse.coreference.resolution import Resolution
from compsem.discourse.coreference.resolver import Resolver
from compsem.discourse.coreference.training.gold_alignment import evaluate_links, evaluate_replacements, overlaps_span
from compsem.errors import DataError, StrPath
from compsem.evaluate.chain_metrics import compute_chain_scores, count_chain_matches, drop_singletons
from compsem.evaluate.datasets.records import Record, TestSet, read_records, split_paths
from compsem.numerics.arrays import Float64Array
from compsem.numerics.statistics import compute_bootstrap_error, compute_f1, compute_pooled_ratios

_FEMININE_PRONOUNS = ("she", "her", "hers", "herself")
_THIRD_PERSON = 3


class _CandidateDecision(NamedTuple):
    """Whether one annotated name corefers with its document's pronoun, in the gold data and in the prediction."""

    expected: bool
    predicted: bool
    is_feminine: bool


def resolver(
    files: TestSet,
    *,
    singletons: bool = False,
    encoding: str = "utf-8",
    model: Resolver | StrPath = "fast",
    explain: bool = False,
    encoder: StrPath | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> dict[str, Any]:
    """Run a resolver on the raw text of annotated files, and score it. It never sees a gold mention or name.

    Args:
        files: CoNLL-2012, CorefUD, GAP or WinoBias files, or a list of `(text, chains)` in which each chain is a list
            of `(start, end)` character offsets. Zero mentions are not scored, and of a discontinuous mention only the
            part with its head.
        singletons: Whether gold chains of one mention count.
        encoding: The encoding of files without a byte order mark.
        model: The resolver, as in `discourse.resolve`.
        explain: As in `discourse.resolve`. It does not affect the scores.
        encoder: A directory with the accurate model's encoder, which is otherwise loaded by name.
        device: The device of the encoder.
        threads: The number of threads. By default all cores.

    Returns:
        The scores of `score_resolutions`.

    Raises:
        DataError: If the files are malformed, hold no document, or mix chains with pronoun questions.
    """
    paths, items = split_paths(files)
    if paths:
        documents = read_annotated(paths, encoding)
    else:
        documents = list(map(_convert_record, read_records(items, ["text", "chains"])))
    if not documents:
        raise DataError(f"{', '.join(map(str, paths))} holds no documents.")
    texts = [document.text for document in documents]
    resolutions = resolve_batch(texts, model=model, explain=explain, encoder=encoder, device=device, threads=threads)
    return score_resolutions(documents, resolutions, singletons)


def score_resolutions(
    documents: list[AnnotatedDocument], resolutions: Iterable[Resolution], singletons: bool = False
) -> dict[str, Any]:
    """Score the resolutions of annotated documents.

    Args:
        documents: The gold annotations.
        resolutions: The resolution of each document's text.
        singletons: Whether gold chains of one mention count.

    Returns:
        Scores by name, with bootstrap standard errors. Chains get the F1 of each metric of `score_chains`, by exact
        offsets, and the pronoun metrics. GAP gets F1 with its ratio of feminine to masculine, and WinoBias accuracy.

    Raises:
        DataError: If some documents have chains and others pronoun questions.
    """
    if any(document.pronoun_annotation for document in documents):
        if not all(document.pronoun_annotation for document in documents):
            raise DataError("Files of questions and files of chains have different metrics. Score them separately.")
        return _score_decisions(list(map(_collect_decisions, documents, resolutions)))

    chain_counts = []
    pronoun_ratios = []
    for document, resolution in zip(documents, resolutions, strict=True):
        key = document.chains if singletons else drop_singletons(document.chains)
        response = [[(mention.start, mention.end) for mention in chain] for chain in resolution.chains]
        chain_counts.append(count_chain_matches(key, response))
        pronoun_ratios.append(_count_pronoun_ratios(document, resolution))

    return pool_chain_counts(chain_counts) | compute_pooled_ratios(pronoun_ratios) | {"documents": len(documents)}


def pool_chain_counts(chain_counts: list[Float64Array]) -> dict[str, Any]:
    """Return each chain metric's F1 and the CoNLL mean's standard error, from each document's `chain_counts`."""
    scores = compute_chain_scores(np.sum(chain_counts, axis=0))
    result: dict[str, Any] = {f"{name}_f1": score.f1 for name, score in scores.items()}
    result["conll_f1_error"] = compute_bootstrap_error(
        lambda counts: compute_chain_scores(counts.sum(axis=0))["conll"].f1,
        np.arange(len(chain_counts)),
        np.array(chain_counts),
    )
    return result


def _convert_record(record: Record) -> AnnotatedDocument:
    text = record.get_text(0)
    try:
        chains = [[(start, end) for start, end in chain] for chain in record.fields[1]]
    except (TypeError, ValueError):
        raise record.make_error("expected each chain to be a list of (start, end)") from None
    spans = [span for chain in chains for span in chain]
    for start, end in spans:
        are_integers = isinstance(start, numbers.Integral) and isinstance(end, numbers.Integral)
        if not are_integers or not 0 <= start < end <= len(text):
            raise record.make_error(
                f"the mention {(start, end)} is not within the {len(text):,} characters of the text"
            )
    if len(set(spans)) < len(spans):
        raise record.make_error("a mention is listed twice")
    return AnnotatedDocument(str(record.position), text, chains=[sorted(chain) for chain in chains if chain])


def _collect_decisions(document: AnnotatedDocument, resolution: Resolution) -> list[_CandidateDecision]:
    """Check which of the document's candidate names the resolver put in the pronoun's chain."""
    assert document.pronoun_annotation
    start, end = document.pronoun_annotation.pronoun
    pronoun_chains = (
        chain for chain in resolution.chains if any(mention.pronoun and mention.start == start for mention in chain)
    )
    pronoun_chain = next(pronoun_chains, [])
    is_feminine = document.text[start:end].lower() in _FEMININE_PRONOUNS
    decisions = []
    for span, expected in document.pronoun_annotation.candidates:
        predicted = any(overlaps_span(mention, resolution.tokens, span) for mention in pronoun_chain)
        decisions.append(_CandidateDecision(expected, predicted, is_feminine))
    return decisions


def _score_decisions(decisions_by_document: list[list[_CandidateDecision]]) -> dict[str, Any]:
    decisions = [decision for document_decisions in decisions_by_document for decision in document_decisions]
    expected = np.array([decision.expected for decision in decisions])
    predicted = np.array([decision.predicted for decision in decisions])
    is_feminine = np.array([decision.is_feminine for decision in decisions])
    document_count = len(decisions_by_document)
    document_indices = np.repeat(np.arange(document_count), list(map(len, decisions_by_document)))
    # WinoBias annotates only the correct antecedent.
    if expected.all():
        return {
            "accuracy": float(predicted.mean()),
            "standard_error": compute_bootstrap_error(np.mean, document_indices, predicted),
            "items": document_count,
        }
    feminine_f1 = compute_f1(expected[is_feminine], predicted[is_feminine])
    masculine_f1 = compute_f1(expected[~is_feminine], predicted[~is_feminine])
    return {
        "f1": compute_f1(expected, predicted),
        "standard_error": compute_bootstrap_error(compute_f1, document_indices, expected, predicted),
        "feminine_f1": feminine_f1,
        "masculine_f1": masculine_f1,
        "bias": feminine_f1 / masculine_f1 if masculine_f1 else None,
        "items": document_count,
    }


def _count_pronoun_ratios(document: AnnotatedDocument, resolution: Resolution) -> dict[str, tuple[int, int]]:
    """Return the numerator and denominator of each pronoun metric in one document."""
    is_correct = {link.pronoun: correct for link, correct in evaluate_links(document, resolution)}
    coreferent_spans = {span for chain in drop_singletons(document.chains) for span in chain}
    anaphors = [pronoun for pronoun in is_correct if (pronoun.start, pronoun.end) in coreferent_spans]
    is_replaced_correctly = evaluate_replacements(document, resolution)
    third_person_count = sum(link.pronoun.person == _THIRD_PERSON for link in resolution.pronouns)
    it_anaphors = [pronoun for pronoun in anaphors if pronoun.pronoun_family is PronounFamily.IT]
    it_replacements = [pronoun for pronoun in is_replaced_correctly if pronoun.pronoun_family is PronounFamily.IT]
    ratios = {
        "link_accuracy": (sum(map(is_correct.__getitem__, anaphors)), len(anaphors)),
        "replacement_accuracy": (sum(is_replaced_correctly.values()), len(is_replaced_correctly)),
        "replaced_share": (len(is_replaced_correctly), third_person_count),
        "it_link_accuracy": (sum(map(is_correct.__getitem__, it_anaphors)), len(it_anaphors)),
        "it_replacement_accuracy": (sum(map(is_replaced_correctly.__getitem__, it_replacements)), len(it_replacements)),
        "it_replaced_share": (len(is_replaced_correctly.keys() & it_anaphors), len(it_anaphors)),
    }
    if document.pleonastic is not None:
        predicted = {(mention.start, mention.end) for mention in resolution.mentions if mention.pleonastic}
        ratios["pleonastic_f1"] = (2 * len(predicted & document.pleonastic), len(predicted) + len(document.pleonastic))
    return ratios
