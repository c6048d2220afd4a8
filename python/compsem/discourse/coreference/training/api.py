"""`train_resolver`: from annotated files to a resolver."""

import dataclasses
from collections.abc import Iterable, Sequence

from compsem.corpus.corpus import Corpus
from compsem.discourse.common.encoder import DEFAULT_LAYER_COUNT, load_training_encoder
from compsem.discourse.common.sources import iter_token_tables
from compsem.discourse.coreference.annotations import AnnotatedDocument, read_annotated
from compsem.discourse.coreference.calibration import fit_calibration
from compsem.discourse.coreference.mentions.lexicon import Lexicon
from compsem.discourse.coreference.pipeline import resolve_documents
from compsem.discourse.coreference.resolver import Resolver
from compsem.discourse.coreference.training.distillation import label_documents
from compsem.discourse.coreference.training.documents import Coverage, ParsedDocument
from compsem.discourse.coreference.training.gold_alignment import evaluate_links
from compsem.discourse.coreference.training.lexicon_files import read_given_names, read_wordnet_nouns
from compsem.discourse.coreference.training.preparation import (
    drop_some_entity_tags,
    parse_annotations,
    parse_excerpts,
    parse_it_sentences,
    prepare_documents,
)
from compsem.encoders import Encoder
from compsem.encoders.adapters import get_top_layers
from compsem.errors import DataError, StrPath, UsageError
from compsem.runtime.threads import limit_blas_threads, limit_torch_threads
from compsem.runtime.validation import check_integer

_MAX_EPOCHS = 1000

type AnnotationSource = StrPath | Iterable[StrPath | AnnotatedDocument]


def _read_annotations(source: AnnotationSource | None, encoding: str) -> list[AnnotatedDocument]:
    """Return the documents in the files of `source`, followed by the documents that it lists."""
    if not source:
        return []
    items = list(source) if isinstance(source, Iterable) and not isinstance(source, str) else [source]
    paths = [item for item in items if not isinstance(item, AnnotatedDocument)]
    documents = [item for item in items if isinstance(item, AnnotatedDocument)]
    return [*read_annotated(paths, encoding), *documents] if paths else documents


def _check_has_links(annotations: list[AnnotatedDocument]) -> None:
    for annotation in annotations:
        if annotation.pronoun_annotation or any(len(chain) > 1 for chain in annotation.chains):
            return
    raise DataError("The files hold no chain of two mentions, so there is nothing to learn. Check their last column.")


def _check_adapter_layers(adapter_layers: int, encoder: Encoder | None) -> int:
    if not check_integer("adapter_layers", adapter_layers, 0):
        return 0
    if encoder is None:
        raise UsageError(f"adapter_layers is {adapter_layers}, and there is no encoder to fine-tune. Pass encoder too.")
    check_integer("adapter_layers", adapter_layers, 0, encoder.spec.layer_count)
    return len(get_top_layers(encoder, adapter_layers))


def calibrate_resolver(resolver: Resolver, held_out: Sequence[ParsedDocument], encoder: Encoder | None) -> Resolver:
    """Fit the calibration of `resolver`, which runs with `encoder`, on the links of `held_out`, if there are any."""
    resolutions = resolve_documents([document.tokens for document in held_out], resolver, encoder)
    confidences = []
    token_counts = []
    labels = []
    for document, resolution in zip(held_out, resolutions, strict=True):
        for link, is_correct in evaluate_links(document.annotation, resolution):
            if link.antecedents:
                confidences.append(link.confidence)
                token_counts.append(len(document.tokens))
                labels.append(is_correct)
    calibration = fit_calibration(confidences, token_counts, labels) if labels else None
    return dataclasses.replace(resolver, calibration=calibration)


def train_resolver(
    train: AnnotationSource,
    *,
    partial: AnnotationSource | None = None,
    noisy: AnnotationSource | None = None,
    dev: AnnotationSource | None = None,
    pleonastic: AnnotationSource | None = None,
    unlabeled: StrPath | Iterable[StrPath] | Corpus | None = None,
    teacher: Resolver | StrPath = "accurate",
    encoder: StrPath | None = None,
    layers: int = DEFAULT_LAYER_COUNT,
    adapter_layers: int = 0,
    names: StrPath | None = None,
    wordnet: StrPath | None = None,
    epochs: int = 5,
    seed: int = 0,
    encoding: str = "utf-8",
    device: str = "auto",
    threads: int | None = None,
) -> Resolver:
    """Train a resolver on CoNLL-2012, CorefUD or GAP files. Their text is parsed again, as it is in inference.

    Training and calibration use each fully annotated document both whole and as excerpts of up to three sentences.
    A component for which the files have too few examples, such as pleonastic *it* without CoNLL-U's `expl`, is copied
    from the shipped model.

    Args:
        train: Files, directories or glob patterns of annotated documents.
        partial: Files in which only some types of entity are annotated, as in LitBank.
        noisy: Files with less reliable chains of all entity types, such as a language model's. They have less weight
            than `train`, and mention boundaries are not learned from them.
        dev: Held-out files with chains, on which the confidence is calibrated.
        pleonastic: CoNLL-U treebanks, from whose `expl` relations only pleonastic *it* is learned.
        unlabeled: Plain files, in which a blank line ends a text, or a corpus. `teacher` labels them.
        teacher: The resolver to distill, as `model` in `resolve`.
        encoder: The name or directory of an encoder, such as `"FacebookAI/roberta-base"`.
        layers: Number of the encoder's layers to use.
        adapter_layers: Number of the top ones to fine-tune, with low-rank adapters that are saved in the resolver.
        names: A directory of lists of given names. `None` uses the shipped model's table.
        wordnet: The directory of WordNet's noun files. `None` uses the shipped model's table.
        epochs: Number of passes of the pair networks over the data.
        seed: Random seed.
        encoding: The text encoding of the files.
        device: The PyTorch device for the encoder, or `"auto"`.
        threads: Number of threads and parser processes. `None` uses all cores.

    Returns:
        The resolver, which can be saved or passed as `model` to `resolve`.

    Raises:
        UsageError: If a number is out of range, or `adapter_layers` is set without an encoder of BERT's architecture.
        DataError: If a file is malformed, or the files contain no links to learn from.
        MissingExtraError: If PyTorch, spaCy or the encoder cannot be loaded.
    """
    # These modules import PyTorch.
    from compsem.discourse.coreference.training.classifiers import fit_boundary_classifier
    from compsem.discourse.coreference.training.fitting import TrainingData, fit_resolver

    epochs = check_integer("epochs", epochs, high=_MAX_EPOCHS)
    seed = check_integer("seed", seed, 0)
    if encoder and unlabeled is not None:
        raise UsageError("unlabeled texts train a resolver without an encoder. Leave out encoder or unlabeled.")
    teacher = Resolver.open(teacher) if unlabeled is not None else teacher
    full_annotations = _read_annotations(train, encoding)
    partial_annotations = _read_annotations(partial, encoding)
    noisy_annotations = _read_annotations(noisy, encoding)
    dev_annotations = _read_annotations(dev, encoding)
    treebank = _read_annotations(pleonastic, encoding)
    _check_has_links([*full_annotations, *partial_annotations, *noisy_annotations])
    if unlabeled is not None and not isinstance(unlabeled, Corpus):
        unlabeled = Corpus(unlabeled, documents="paragraph", encoding=encoding)

    loaded_encoder = load_training_encoder(encoder, layers, device)
    adapter_layers = _check_adapter_layers(adapter_layers, loaded_encoder)
    shipped = Resolver.open("fast")
    lexicon = Lexicon(
        names=read_given_names(names) if names else shipped.lexicon.names,
        nouns=read_wordnet_nouns(wordnet) if wordnet else shipped.lexicon.nouns,
    )
    parsed = parse_annotations(full_annotations, Coverage.FULL, threads)
    parsed += parse_annotations(partial_annotations, Coverage.PARTIAL, threads)
    parsed += parse_annotations(noisy_annotations, Coverage.NOISY, threads)
    excerpts = parse_excerpts(parsed, threads)
    it_sentences = parse_it_sentences(treebank, threads)
    held_out = parse_annotations(dev_annotations, Coverage.FULL, threads)
    held_out += parse_excerpts(held_out, threads)
    texts = [] if unlabeled is None else list(iter_token_tables(unlabeled, entities=True, processes=threads))

    with limit_torch_threads(threads), limit_blas_threads(1):
        boundary_classifier = fit_boundary_classifier(parsed, lexicon, seed) or shipped.boundary_classifier
        parsed += excerpts
        drop_some_entity_tags(parsed)
        model_labeled = []
        if isinstance(teacher, Resolver):
            teacher_encoder = teacher.load_encoder(None, device)
            model_labeled = label_documents(texts, lexicon, boundary_classifier, teacher, teacher_encoder)
        data = TrainingData(
            annotated=prepare_documents(parsed, lexicon, boundary_classifier, loaded_encoder, adapter_layers),
            pleonastic=prepare_documents(it_sentences, lexicon, boundary_classifier, loaded_encoder, adapter_layers),
            model_labeled=model_labeled,
            lexicon=lexicon,
            boundary_classifier=boundary_classifier,
        )
        resolver = fit_resolver(data, loaded_encoder, adapter_layers, epochs, seed)
        return calibrate_resolver(resolver, held_out, resolver.load_encoder(encoder or None, device))
