"""The stages from parsed documents to their resolutions."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from compsem.discourse.common.classifier import DenseArray
from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.calibration import Calibration
from compsem.discourse.coreference.clustering.baselines import cluster_best_first
from compsem.discourse.coreference.clustering.decoder import cluster_mentions
from compsem.discourse.coreference.clustering.entity_ranking import EntityRanker
from compsem.discourse.coreference.links import build_links, explain_pronouns
from compsem.discourse.coreference.mentions.aliases import AliasTable
from compsem.discourse.coreference.mentions.detection import detect_mentions
from compsem.discourse.coreference.mentions.mention_table import MentionTable
from compsem.discourse.coreference.mentions.pleonastic import mark_pleonastic
from compsem.discourse.coreference.mentions.span_network import adjust_spans
from compsem.discourse.coreference.resolution import Resolution
from compsem.discourse.coreference.resolver import Resolver
from compsem.discourse.coreference.scoring.attention import compute_encoder_features
from compsem.discourse.coreference.scoring.baselines import Baseline, score_baseline_pairs
from compsem.discourse.coreference.scoring.candidates import generate_candidate_pairs
from compsem.discourse.coreference.scoring.network import score_pairs
from compsem.discourse.coreference.scoring.pairs import ScoredChunk, concatenate_allowed_pairs
from compsem.encoders import Encoder

_GROUP_TOKEN_COUNT = 8000  # of the documents whose windows share the encoder's batches


class ScoredDocument(NamedTuple):
    """A document's scored `chunks` of pairs, and the encoder's `token_states`, if there is an encoder."""

    chunks: list[ScoredChunk]
    token_states: DenseArray | None = None


def iter_document_groups(documents: Iterable[TokenTable], encoder: Encoder | None) -> Iterator[list[TokenTable]]:
    """Group consecutive `documents` to fill the batches of `encoder`. Without one, each document is a group."""
    group = []
    token_count = 0
    for tokens in documents:
        group.append(tokens)
        token_count += len(tokens)
        if encoder is None or token_count >= _GROUP_TOKEN_COUNT:
            yield group
            group = []
            token_count = 0
    if group:
        yield group


def score_documents(
    tables: Sequence[MentionTable], resolver: Resolver, encoder: Encoder | None
) -> list[ScoredDocument]:
    """Score the candidate pairs of documents.

    Args:
        tables: The mentions of each document.
        resolver: The trained components.
        encoder: The result of `resolver.load_encoder`.

    Returns:
        The scores of each document.
    """
    networks = resolver.pair_networks
    if encoder is None:
        return [ScoredDocument(score_pairs(networks, table, generate_candidate_pairs(table), None)) for table in tables]
    document_chunks = [generate_candidate_pairs(table) for table in tables]
    documents = list(zip(tables, map(concatenate_allowed_pairs, document_chunks), strict=True))
    document_features = compute_encoder_features(encoder, documents, resolver.adapted_layer_count)
    return [
        ScoredDocument(score_pairs(networks, table, chunks, features), features.token_states)
        for table, chunks, features in zip(tables, document_chunks, document_features, strict=True)
    ]


def resolve_documents(
    documents: Sequence[TokenTable],
    resolver: Resolver,
    encoder: Encoder | None,
    *,
    baseline: Baseline | None = None,
    aliases: AliasTable | None = None,
    explain: bool = False,
) -> list[Resolution]:
    """Detect the mentions of documents, score pairs of them, cluster them, and calibrate the links.

    Args:
        documents: The parsed documents.
        resolver: The trained components.
        encoder: The result of `resolver.load_encoder`.
        baseline: A baseline that replaces the pair networks and the entity ranker.
        aliases: The names that the user declared.
        explain: Whether to list each pronoun's candidates.

    Returns:
        The mentions, chains and links of each document.
    """
    # Detect mentions.
    tables = []
    for tokens in documents:
        mentions = detect_mentions(tokens, resolver.lexicon, resolver.boundary_classifier)
        if aliases is not None:
            aliases.mark_mentions(tokens, mentions)
        tables.append(MentionTable(tokens, mentions))

    # Score pairs. The encoder runs once, for the pairs, pleonastic "it" and the spans.
    if baseline is None:
        scored_documents = score_documents(tables, resolver, encoder)
    else:
        classifier = resolver.pairwise_classifier
        scored_documents = [ScoredDocument(score_baseline_pairs(baseline, classifier, table)) for table in tables]

    resolutions = []
    for table, (scored_chunks, token_states) in zip(tables, scored_documents, strict=True):
        # Cluster.
        mark_pleonastic(table.tokens, table.mentions, resolver.pleonastic_classifier, token_states)
        if baseline is None:
            clustering = cluster_mentions(table, scored_chunks, EntityRanker(resolver.entity_ranker))
        else:
            clustering = cluster_best_first(table, scored_chunks, baseline)
        chains = clustering.clusters.build_chains()
        if resolver.span_network is not None and token_states is not None:
            adjust_spans(table.tokens, chains, resolver.span_network, token_states)

        # Calibrate. The resolver's calibration does not apply to a baseline's scores.
        calibration = resolver.calibration if baseline is None else None
        candidates_by_pronoun = explain_pronouns(table, scored_chunks) if explain else {}
        links = build_links(clustering, calibration or Calibration(), candidates_by_pronoun)
        resolutions.append(Resolution(table.tokens, table.mentions, chains, links))
    return resolutions
