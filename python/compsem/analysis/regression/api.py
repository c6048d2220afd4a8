"""`regress_embeddings`: how the use of a word depends on covariates, with each held fixed for the others."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from compsem.analysis.regression.background import assign_pools, embed_background, estimate_background_weight
from compsem.analysis.regression.clusters import INDEPENDENT, assign_clusters
from compsem.analysis.regression.config import RegressionConfig
from compsem.analysis.regression.context_model import fit_context_model
from compsem.analysis.regression.covariates import (
    assign_strata,
    find_complete_records,
    read_covariates,
    resolve_references,
)
from compsem.analysis.regression.estimates import estimate_coefficients
from compsem.analysis.regression.formula import Design, parse_formula
from compsem.analysis.regression.least_squares import ClusteredDesign, LeastSquaresFit
from compsem.analysis.regression.reading import read_corpus
from compsem.analysis.regression.result import Regression
from compsem.analysis.regression.sample import build_sample, find_target, select_complete_matches
from compsem.analysis.targets import count_matched_forms, split_query
from compsem.corpus.corpus import as_corpus
from compsem.errors import DataError, UsageError
from compsem.runtime.memory_estimates import estimate_context_bytes, estimate_least_squares_bytes
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.threads import limit_blas_threads
from compsem.runtime.validation import check_instance
from compsem.vectors.space.space import Space

_MEMORY_REMEDY = "select a part of the corpus (--where)"


def regress_embeddings(
    corpus: Any,
    word: str,
    formula: str,
    *,
    cluster: str | None = None,
    reference: Mapping[str, object] | None = None,
    space: Space | None = None,
    window: int = 6,
    dim: int = 64,
    subtract_background: bool = True,
    permutations: int = 999,
    seed: int = 0,
    threads: int | None = None,
    memory: int | str | None = None,
) -> Regression:
    """Regress a word's vector in each document on the document's metadata (Rodriguez, Spirling and Stewart 2023).

    The vector of an occurrence is its à la carte embedding (Khodak et al. 2018), and that of a document is the mean of
    its occurrences. Ordinary least squares gives each term a coefficient vector, whose bias-corrected norm is the size
    of its effect. A change of topic or style that moves the contexts of all words is removed first.

    Args:
        corpus: A corpus with metadata. Unless it sets `documents`, each plain file is one document.
        word: A word, a phrase such as `"human rights"`, or a pattern such as `"terroris*"`.
        formula: The covariates, as in `"party + year"`, `"party * center(year)"` or `"C(year // 10)"`. Text is
            categorical, numbers are continuous, and dates are decimal years.
        cluster: A column whose documents are not independent, such as the speaker. By default it is a column that is
            nested in a covariate as speakers are in parties. Without one, the documents of one file form a cluster,
            as do rows that agree in every column. With `"none"`, every document is independent.
        reference: The reference category of some columns, as in `{"party": "Whig"}`. By default it is the first
            in order that occurs in several clusters.
        space: Dense vectors for the context words, such as those of a larger corpus. By default they are learned
            from `corpus`.
        window: The number of context words on each side.
        dim: The dimension of the learned vectors. It has no effect with `space`.
        subtract_background: Whether to remove the corpus-wide change. `False` gives the published estimator, for which
            even a word at random positions has an effect wherever the documents differ overall.
        permutations: The number of random sign flips of the clusters, for the p-values.
        seed: The random seed.
        threads: The number of threads. By default all cores.
        memory: The memory budget of the process, in bytes or such as `"4GB"`.

    Returns:
        The table of coefficients, with methods for neighbors, passages, a figure and the documents' vectors.

    Raises:
        UsageError: If the formula or a parameter is invalid.
        UnknownWordError: If the word does not occur.
        DataError: If a column is absent or ambiguous, terms are collinear, or there are fewer than six clusters.
        MemoryBudgetError: If the corpus does not fit in `memory`.

    Examples:
        >>> import random
        >>> import compsem as cs
        >>> rng = random.Random(0)
        >>> topics = {"river": "water fish boat reed mud flood", "money": "loan cash debt rate fund coin"}
        >>> metadata = {"topic": ["river", "money"] * 20, "year": range(40)}
        >>> def write_text(topic):  # each text has both topics, and "bank" occurs in one
        ...     words = [*rng.choices(topics["river"].split(), k=20), *rng.choices(topics["money"].split(), k=20)]
        ...     words.insert(10 if topic == "river" else 30, "bank")
        ...     return " ".join(words)
        >>> texts = [write_text(topic) for topic in metadata["topic"]]
        >>> regression = cs.regress_embeddings(cs.Corpus.from_texts(texts, metadata=metadata), "bank", "topic + year")
        >>> [(estimate.term, estimate.p_value < 0.05) for estimate in regression.estimates]
        [('topic[T.river]', True), ('year', False)]
    """
    config = RegressionConfig(
        cluster=cluster,
        window=window,
        dim=dim,
        subtract_background=subtract_background,
        permutations=permutations,
        seed=seed,
    )
    limits = ResourceLimits.from_arguments(threads, memory)
    corpus = as_corpus(corpus).with_default_unit("file")
    split_query(word, corpus.tokenizer)  # rejects an invalid target before the corpus is read
    if space is not None:
        check_instance("space", space, Space)
        if space.is_sparse:
            raise UsageError("space must be dense. Reduce it with svd, or build it with --dim.")
    parsed_formula = parse_formula(formula, list(corpus.metadata))
    references = resolve_references(parsed_formula, reference)
    cluster_columns = [] if cluster is None or cluster == INDEPENDENT else [cluster]
    required_columns = [*parsed_formula.columns.values(), *cluster_columns]
    is_complete_record = find_complete_records(corpus, required_columns)
    incomplete_columns = [column for column in required_columns if None in corpus.get_typed_column(column).keys]

    tokenized = read_corpus(corpus, len(is_complete_record), limits)
    label, all_matches = find_target(word, tokenized, corpus.tokenizer)
    matches = select_complete_matches(tokenized, all_matches, is_complete_record, incomplete_columns)
    limits.require_memory(estimate_context_bytes(len(matches.starts), config.window), "Embedding", _MEMORY_REMEDY)
    with limit_blas_threads(limits.threads):
        model = fit_context_model(corpus, tokenized, matches, space, config, limits)
    sample = build_sample(tokenized, matches, model, config)
    forms = count_matched_forms(tokenized.lexicon, tokenized.tokens, matches)

    if np.allclose(sample.vectors, sample.vectors[0], rtol=0, atol=1e-6):
        raise DataError(f"{label!r} has the same context in every document, so there is no variation to explain.")
    clustering = assign_clusters(corpus, parsed_formula, tokenized.records, sample.documents, cluster)
    covariates = read_covariates(corpus, parsed_formula, sample.records, clustering.observation_clusters, references)
    strata = assign_strata(corpus, parsed_formula, sample.records, is_complete_record)[tokenized.records]
    pools = assign_pools(sample.documents, strata, clustering.document_clusters, config.seed)
    # One thread makes the result independent of `threads`, and is not slower for matrices of this size.
    with limit_blas_threads(1):
        design = Design(parsed_formula, covariates)
        document_count, term_count = design.matrix.shape
        fit_bytes = estimate_least_squares_bytes(document_count, term_count, model.space.dim)
        limits.require_memory(fit_bytes, "The regression", _MEMORY_REMEDY)
        clustered_design = ClusteredDesign(design.matrix, clustering.observation_clusters)

        background = embed_background(tokenized, matches, pools, design.matrix, model, config)
        del tokenized
        background_fit = LeastSquaresFit(clustered_design, background)
        fit = LeastSquaresFit(clustered_design, sample.vectors.astype(np.float64))
        word_coefficients = fit.coefficients
        vectors = sample.vectors
        background_weight = 0.0
        if config.subtract_background:
            background_weight = estimate_background_weight(clustered_design, vectors, background)
        if background_weight > 0:
            vectors = (vectors - background_weight * background).astype(np.float32)
            fit = LeastSquaresFit(clustered_design, vectors.astype(np.float64))
        estimates = estimate_coefficients(design.terms, clustered_design, fit, background_fit, config)

    vectors.flags.writeable = False
    return Regression(
        word=label,
        forms=forms,
        estimates=estimates,
        coefficients=dict(zip(design.terms, fit.coefficients, strict=True)),
        vectors=vectors,
        background_weight=background_weight,
        cluster_count=len(clustered_design.sizes),
        incomplete_occurrences=len(all_matches.starts) - len(matches.starts),
        contextless_occurrences=len(matches.starts) - len(sample.positions),
        _config=replace(config, cluster=clustering.column),
        _corpus=corpus,
        _formula=parsed_formula,
        _covariates=covariates,
        _design=design,
        _model=model,
        _sample=sample,
        _word_coefficients=word_coefficients,
    )
