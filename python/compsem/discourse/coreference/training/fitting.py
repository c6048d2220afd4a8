"""Training of all the components of a resolver, from prepared documents."""

from collections.abc import Sequence
from typing import NamedTuple

from compsem.discourse.common.component import ModelComponent
from compsem.discourse.common.model import ModelMetadata
from compsem.discourse.coreference.mentions.lexicon import Lexicon
from compsem.discourse.coreference.resolver import Resolver
from compsem.discourse.coreference.training.classifiers import fit_pairwise_classifier, fit_pleonastic_classifier
from compsem.discourse.coreference.training.documents import TrainingDocument
from compsem.discourse.coreference.training.entity_ranker import fit_entity_ranker
from compsem.discourse.coreference.training.fine_tuning import fine_tune_encoder
from compsem.discourse.coreference.training.pair_network import fit_pair_network
from compsem.discourse.coreference.training.span_training import fit_span_network
from compsem.encoders import Encoder

_ENSEMBLE_SIZE = 3  # the networks take little time in comparison with the parser
_ENCODER_FOLD_EPOCHS = 1  # suffices on an encoder's features


class TrainingData(NamedTuple):
    """Prepared documents, and the components with which their mentions were detected.

    Attributes:
        annotated: Documents with annotated links.
        pleonastic: Sentences in which only pleonastic *it* is annotated.
        model_labeled: Documents with a teacher's scores.
        lexicon: Given names and common nouns.
        boundary_classifier: Selects the dependents that a mention includes.
    """

    annotated: Sequence[TrainingDocument]
    pleonastic: Sequence[TrainingDocument]
    model_labeled: Sequence[TrainingDocument]
    lexicon: Lexicon
    boundary_classifier: ModelComponent


def fit_resolver(data: TrainingData, encoder: Encoder | None, adapter_layers: int, epochs: int, seed: int) -> Resolver:
    """Train a resolver, without its calibration.

    Args:
        data: The training data.
        encoder: The frozen transformer that computed the documents' features, or `None`.
        adapter_layers: Number of its top layers to fine-tune.
        epochs: Number of passes of the pair networks over the data, before any fine-tuning.
        seed: Random seed.

    Returns:
        The resolver.
    """
    annotated = data.annotated
    linked = [*annotated, *data.model_labeled]
    documents = [*linked, *data.pleonastic]
    pleonastic_classifier = fit_pleonastic_classifier(documents, seed) or Resolver.open("fast").pleonastic_classifier

    networks = [fit_pair_network(linked, encoder, epochs, seed + index) for index in range(_ENSEMBLE_SIZE)]
    # Two-fold cross-validation: the first network scores the even documents, and is trained on the odd ones.
    fold_epochs = epochs if encoder is None else _ENCODER_FOLD_EPOCHS
    folds = (annotated[1::2] or annotated, annotated[::2])
    fold_networks = [fit_pair_network(fold, encoder, fold_epochs, seed) for fold in folds]
    entity_ranker = fit_entity_ranker(annotated, fold_networks, pleonastic_classifier, seed)

    adapters = None
    if encoder is not None and adapter_layers:
        adapters, networks = fine_tune_encoder(annotated, encoder, adapter_layers, networks, seed)

    return Resolver(
        metadata=ModelMetadata(
            encoder=None if encoder is None else encoder.spec,
            document_count=len(documents),
            word_count=sum(len(document.table.tokens) for document in documents),
            seed=seed,
        ),
        lexicon=data.lexicon,
        boundary_classifier=data.boundary_classifier,
        pleonastic_classifier=pleonastic_classifier,
        pair_networks=tuple(networks),
        entity_ranker=entity_ranker,
        pairwise_classifier=fit_pairwise_classifier(annotated, seed) if encoder is None else None,
        span_network=fit_span_network(annotated, seed),
        adapters=adapters,
    )
