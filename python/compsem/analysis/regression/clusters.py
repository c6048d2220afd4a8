"""The clusters of documents that a regression assumes to be independent."""

import logging
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from compsem.analysis.regression.formula import Formula
from compsem.analysis.text_columns import fill_missing_keys, is_nominal, number_keys, select_text_columns
from compsem.corpus.corpus import Corpus
from compsem.errors import DataError
from compsem.numerics.arrays import IndexArray

logger = logging.getLogger("compsem")

INDEPENDENT = "none"  # the value of `cluster` that makes every document its own cluster
# With six clusters, 1 sign pattern in 32 reproduces the observed statistic, so a p-value can fall below 0.05.
MIN_CLUSTERS = 6
# Rows that differ only in the formula's columns are parts of texts if there are this many combinations of values.
_MIN_TEXTS_FROM_COVARIATES = 20
# An inferred cluster column needs this many values, and this many on average for each value of the covariate.
_MIN_INFERRED_CLUSTERS = 2 * MIN_CLUSTERS
_MIN_INFERRED_CLUSTERS_PER_LEVEL = 3


class Clustering(NamedTuple):
    """The clusters of a regression.

    Attributes:
        column: The argument `cluster`, or the column that was inferred.
        document_clusters: The cluster of each document of the corpus.
        observation_clusters: The cluster of each document in the regression, renumbered consecutively from 0.
    """

    column: str | None
    document_clusters: IndexArray
    observation_clusters: IndexArray


def assign_clusters(
    corpus: Corpus, formula: Formula, records: IndexArray, documents: IndexArray, cluster: str | None
) -> Clustering:
    """Number the cluster of each document.

    Args:
        corpus: The corpus.
        formula: The formula.
        records: The record of each document of the corpus.
        documents: The documents in the regression.
        cluster: A metadata column, `"none"`, or `None` to infer a column such as the speaker. Without such a column,
            the documents of one file are clustered, as are the rows that agree in every column.

    Returns:
        The clusters.

    Raises:
        DataError: If the regression has fewer than `MIN_CLUSTERS`.
    """
    if cluster == INDEPENDENT:
        document_clusters = np.arange(len(records))
    elif cluster is not None:
        document_clusters = number_keys(corpus.get_typed_column(cluster).keys)[records]
    else:
        texts = _infer_texts(corpus, formula)
        observed_records = records[documents]
        cluster = _infer_cluster_column(corpus, formula, observed_records, len(np.unique(texts[observed_records])))
        if cluster is not None:
            texts = number_keys(fill_missing_keys(corpus.get_typed_column(cluster).keys, texts.tolist()))
        document_clusters = texts[records]
    observation_clusters = number_keys(document_clusters[documents].tolist())
    cluster_count = observation_clusters.max() + 1
    if cluster_count < MIN_CLUSTERS:
        unit = "files, or groups of rows with equal metadata" if cluster is None else f"clusters ({cluster=})"
        raise DataError(
            f"The word occurs in only {cluster_count} {unit}, and a regression needs {MIN_CLUSTERS}. Add more text or, "
            'if the documents are independent, set cluster="none" (--cluster none).'
        )
    return Clustering(cluster, document_clusters, observation_clusters)


def _number_combinations(columns: Sequence[Sequence[Hashable]]) -> IndexArray:
    return number_keys(zip(*columns, strict=True))


def _infer_texts(corpus: Corpus, formula: Formula) -> IndexArray:
    """Return the index of the text that each record is a part of."""
    columns = {name: corpus.get_typed_column(name).keys for name in corpus.metadata}
    texts = _number_combinations(select_text_columns(list(columns.values())))
    text_count = texts.max() + 1
    if not corpus.has_whole_records or text_count > len(texts) // 2:
        return np.arange(len(texts))
    cell_count = _number_combinations([columns[name] for name in formula.columns.values()]).max() + 1
    if text_count <= cell_count < _MIN_TEXTS_FROM_COVARIATES:
        logger.warning(
            "Each row is treated as an independent document. If some rows are parts of one text, set cluster "
            "(--cluster) to the column that names the text."
        )
        return np.arange(len(texts))
    logger.info("Rows that agree in every column are treated as one cluster. --cluster none separates them.")
    return texts


def _infer_cluster_column(corpus: Corpus, formula: Formula, records: IndexArray, text_count: int) -> str | None:
    """Return the coarsest column whose values, like speakers, span several texts and determine a covariate.

    If every such column is a quantity, or has too few values to test the covariate, log a warning and return `None`.
    """
    columns = {name: corpus.get_typed_column(name).select(records.tolist()).keys for name in corpus.metadata}
    covariates = [columns.pop(name) for name in dict.fromkeys(formula.columns.values())]
    repeated_names = []
    candidates = {}
    for name, keys in columns.items():
        value_count = len(set(keys) - {None})
        if not MIN_CLUSTERS <= value_count <= text_count // 2:
            continue
        for covariate in covariates:
            level_count = len(set(covariate))
            pairs = {pair for pair in zip(keys, covariate, strict=True) if pair[0] is not None}
            if level_count < value_count == len(pairs):
                repeated_names.append(name)
                min_count = max(_MIN_INFERRED_CLUSTERS, _MIN_INFERRED_CLUSTERS_PER_LEVEL * level_count)
                if value_count >= min_count and is_nominal(corpus.get_typed_column(name)):
                    candidates[name] = value_count + keys.count(None)
    if candidates:
        name = min(candidates, key=candidates.__getitem__)
        logger.info("Documents that share their %s are one cluster. Set cluster (--cluster) to override this.", name)
        return name
    if repeated_names:
        logger.warning(
            "Documents that share their %s count as independent, so the habits of one value can be attributed to a "
            "covariate. To account for this, set cluster (--cluster) to that column.",
            " or ".join(dict.fromkeys(repeated_names)),
        )
    return None
