"""Composition: its quality on the published test sets."""

import copy
import itertools
import logging
from collections import Counter, defaultdict
from typing import NamedTuple

import compsem as cs
import numpy as np
from compsem import compose
from compsem.compose.figurative.metaphor_classifier import assign_group_folds
from compsem.compose.phrases.observed_vectors import observe_kinds, observe_listed
from compsem.evaluate.datasets.phrase_sets import read_compounds, read_pairs
from compsem.evaluate.phrase_similarity import index_pairs
from compsem.numerics.statistics import compute_average_ranks, compute_bootstrap_error, spearman
from compsem.runtime.resources import ResourceLimits
from support.reporting import report_lower_limit, report_row
from support.timing import THREADS


class PhraseSet(NamedTuple):
    file_name: str
    kind: str | None = None
    target: float | None = None


class Ratings(NamedTuple):
    item_indices: np.ndarray  # the rated pair or compound of each rating
    values: np.ndarray

    def select_items(self, item_mask):
        mask = item_mask[self.item_indices]
        return Ratings(self.item_indices[mask], self.values[mask])


class NestedScore(NamedTuple):
    correlation: float
    standard_error: float
    best_model: str  # the model that most folds select


SVO = "subject_verb_object"
PAIR_SETS = {
    "AN": PhraseSet("ml2010.tsv", "adjective_noun", 0.47),
    "NN": PhraseSet("ml2010.tsv", "noun_noun", 0.52),
    "VO": PhraseSet("ml2010.tsv", "verb_object", 0.39),
    "ML2008": PhraseSet("mitchell_lapata_acl08.txt", "subject_verb"),
    "GS2011": PhraseSet("gs2011.txt", SVO, 0.29),
    "KS2013": PhraseSet("ks2013.txt", SVO),
    "KS2014": PhraseSet("ks2014.txt", SVO, 0.58),
}
COMPOUND_SETS = {"Reddy": PhraseSet("reddy2011.tsv", target=0.60), "Cordeiro": PhraseSet("cordeiro2019_en.tsv")}
METAPHOR_TARGETS = {"AN-phrase-annotations.csv": 0.93, "tsvetkov2014": 0.85}
BUILD_OPTIONS = {
    "window 5": {"window": 5},
    "window 2": {"window": 2},
    "dependency": {"context": "dependency"},
    "forms, 5": {"weighting": "ppmi", "power": 0.5},
}
KINDS = sorted({phrase_set.kind for phrase_set in PAIR_SETS.values()})
FOLD_COUNT = 5
FOLD_SEED_COUNT = 20


def fit_dense_models(corpus, space, words):
    """Yield each model's name, with its instance for each kind of phrase."""
    limits = ResourceLimits.from_arguments(THREADS)
    observed = observe_kinds(corpus, space, KINDS, min_count=3, max_size=200_000, limits=limits)
    two_word_kinds = [kind for kind in KINDS if kind != SVO]
    yield "additive", dict.fromkeys(KINDS, compose.Additive(space, normalize=True))
    yield "weighted", {kind: compose.WeightedAdditive(space, normalize=True).fit(observed[kind]) for kind in KINDS}
    yield "dilation", {kind: compose.Dilation(space, normalize=True).fit(observed[kind]) for kind in two_word_kinds}
    yield "full additive", {kind: compose.FullAdditive(space).fit(observed[kind]) for kind in KINDS}
    syntactic = compose.Syntactic(space).fit(observed)
    yield "lexical functions", {kind: syntactic.select_for_kind(kind) for kind in KINDS}
    yield "tensor", {SVO: compose.Tensor(space).fit(observed[SVO])}
    co_composition = {kind: compose.CoComposition(space).fit(observed[kind]) for kind in two_word_kinds}
    co_composition[SVO] = compose.CoComposition(space).fit(observed["subject_verb"], observed["verb_object"])
    yield "co-composition", co_composition
    senses = compose.Senses(space).fit(corpus, [word for word in words if word in space])
    for weight in (0.25, 0.5, 1.0):
        # The weight applies only at composition, so one fit serves all three.
        reweighted = copy.copy(senses)
        reweighted._weight = weight
        yield f"senses {weight}", dict.fromkeys(KINDS, reweighted)


def fit_sparse_models(corpus, space):
    """Yield each model's name, with its instance for each kind of phrase."""
    yield "additive, PPMI", dict.fromkeys(KINDS, compose.Additive(space, normalize=True))
    yield "multiplicative, PPMI", dict.fromkeys(KINDS, compose.Multiplicative(space))
    yield "Kronecker, PPMI", {SVO: compose.Kronecker(space)}
    yield "Kronecker, 2,000", {SVO: compose.Kronecker(space, contexts=2000)}
    observed = compose.observe(corpus, space, kind=SVO, min_count=2)
    yield "relational, PPMI", {SVO: compose.Relational(space).fit(observed)}


def cross_validate_selection(cosines_by_model, ratings, ensemble_size=1):
    """Correlate ratings with scores from the `ensemble_size` models that are best on the other folds.

    An item's score is its rank among the model's cosines, so that the folds can be pooled. An item that a model
    cannot score gets the middle rank. The correlation is the mean over 20 assignments of items to five folds.
    """
    model_names = list(cosines_by_model)
    items = ratings.item_indices
    ranks = np.full((len(model_names), items.max() + 1), 0.5)
    for model_ranks, cosines in zip(ranks, cosines_by_model.values(), strict=True):
        is_scored = ~np.isnan(cosines)
        model_ranks[is_scored] = (compute_average_ranks(cosines[is_scored]) - 0.5) / is_scored.sum()

    predictions_by_seed = []
    selection_counts = Counter()
    for seed in range(FOLD_SEED_COUNT):
        folds = assign_group_folds(items, FOLD_COUNT, seed)
        predictions = np.empty(len(items))
        for fold in range(FOLD_COUNT):
            is_test = folds == fold
            correlations = np.array([spearman(ratings.values[~is_test], row[items[~is_test]]) for row in ranks])
            best_indices = np.argsort(-correlations, kind="stable")[:ensemble_size]
            predictions[is_test] = ranks[best_indices].mean(axis=0)[items[is_test]]
            selection_counts[model_names[best_indices[0]]] += 1
        predictions_by_seed.append(predictions)
    return NestedScore(
        correlation=np.mean([spearman(ratings.values, predictions) for predictions in predictions_by_seed]),
        standard_error=compute_bootstrap_error(spearman, items, ratings.values, predictions_by_seed[0]),
        best_model=max(selection_counts, key=selection_counts.get),
    )


class PhraseEvaluation:
    """The test sets in `directory`, and the cosines of each model that has been evaluated on them."""

    def __init__(self, directory):
        self.pairs = {}
        self.compounds = {}
        self.ratings = {}
        self.words = set()
        self.cosines = defaultdict(dict)  # by test set, then by model
        for name, phrase_set in PAIR_SETS.items():
            pairs = index_pairs(read_pairs(directory / phrase_set.file_name)[phrase_set.kind])
            self.pairs[name] = pairs
            self.ratings[name] = Ratings(pairs.pair_indices, pairs.ratings)
            self.words.update(*pairs.first, *pairs.second)
        for name, phrase_set in COMPOUND_SETS.items():
            compounds = read_compounds(directory / phrase_set.file_name)
            self.compounds[name] = list(compounds)
            self.ratings[name] = Ratings(np.arange(len(compounds)), np.array(list(compounds.values())))

    def evaluate_models(self, context_name, corpus, space, models):
        """Record the cosines of `models`, and print a row for each."""
        all_compounds = list(itertools.chain.from_iterable(self.compounds.values()))
        observed = observe_listed(corpus, space, all_compounds, ["adjective_noun", "noun_noun"], THREADS)
        for model_name, models_by_kind in models:
            label = f"{context_name}: {model_name}"
            for name, pairs in self.pairs.items():
                model = models_by_kind.get(PAIR_SETS[name].kind)
                if model is not None:
                    cosines, _ = model.compute_similarities(pairs.first, pairs.second)
                    self.cosines[name][label] = cosines
            if "noun_noun" in models_by_kind and not model_name.startswith(("senses", "multiplicative")):
                scores = compose.compositionality(models_by_kind["noun_noun"], observed)
                for name, compounds in self.compounds.items():
                    self.cosines[name][label] = np.array([scores.get(" ".join(words), np.nan) for words in compounds])
            report_row(label, "".join(self._format_cell(name, label) for name in self.ratings))

    def _format_cell(self, set_name, label):
        cosines = self.cosines[set_name].get(label)
        if cosines is None:
            return " " * 9
        ratings = self.ratings[set_name].select_items(~np.isnan(cosines))
        return f"{spearman(ratings.values, cosines[ratings.item_indices]):9.3f}"

    def report_nested_scores(self):
        for name, phrase_set in (PAIR_SETS | COMPOUND_SETS).items():
            is_scored = ~np.isnan(self.cosines[name]["window 5: additive"])
            ratings = self.ratings[name].select_items(is_scored)
            score = cross_validate_selection(self.cosines[name], ratings)
            text = (
                f"{score.correlation:8.3f} ± {score.standard_error:.3f} "
                f"on {is_scored.sum()} of {len(is_scored)}, mostly {score.best_model}"
            )
            report_lower_limit(f"{name}, nested", text, score.correlation, phrase_set.target, score.standard_error)
            score = cross_validate_selection(self.cosines[name], ratings, ensemble_size=5)
            report_row(f"{name}, the best five", f"{score.correlation:8.3f} ± {score.standard_error:.3f}")


def measure_phrase_quality(inputs):
    """every model on every phrase set, in spaces from the five parsed shards"""
    logging.getLogger("compsem").setLevel(logging.ERROR)
    evaluation = PhraseEvaluation(inputs.data_directory / "phrases")
    report_row("", "".join(f"{name:>9}" for name in evaluation.ratings))
    for context_name, options in BUILD_OPTIONS.items():
        corpus = cs.Corpus(inputs.parsed_shards, lemmas=not context_name.startswith("forms"))
        space = cs.build(corpus, method="svd", threads=THREADS, **options)
        evaluation.evaluate_models(context_name, corpus, space, fit_dense_models(corpus, space, evaluation.words))
        space = cs.build(corpus, method="ppmi", threads=THREADS, **(options | {"power": None}))
        evaluation.evaluate_models(context_name, corpus, space, fit_sparse_models(corpus, space))
    evaluation.report_nested_scores()


def measure_metaphor_quality(inputs):
    """the classifier and the paper's functions, in the default space of the five shards' word forms"""
    space = cs.build(inputs.joined_shards, threads=THREADS)
    for file_name, target in METAPHOR_TARGETS.items():
        path = inputs.data_directory / "phrases" / file_name
        for score in cs.evaluate.metaphors(space, path, inputs.joined_shards, threads=THREADS):
            has_target = score.method == "classifier" and score.part != SVO
            text = (
                f"F {score.f1:.3f} ± {score.standard_error:.3f} on {score.scored:,} of {score.total:,}, "
                f"{score.method}, {score.protocol}"
            )
            label = f"{file_name[:12]} {score.part[:14]}"
            report_lower_limit(label, text, score.f1, target if has_target else None, score.standard_error)


SUITES = {"phrases": measure_phrase_quality, "metaphors": measure_metaphor_quality}
