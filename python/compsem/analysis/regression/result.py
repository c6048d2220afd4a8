"""`Regression`: the result of `regress_embeddings`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from compsem.analysis.comparison.labels import shorten_paths
from compsem.analysis.regression.config import RegressionConfig
from compsem.analysis.regression.context_model import ContextModel
from compsem.analysis.regression.covariates import parse_covariate_value
from compsem.analysis.regression.estimates import CoefficientEstimate
from compsem.analysis.regression.figure import plot_coefficients
from compsem.analysis.regression.formula import Covariates, Design, Formula
from compsem.analysis.regression.passages import Passage, read_passage_text
from compsem.analysis.regression.sample import Sample
from compsem.corpus.corpus import Corpus
from compsem.corpus.metadata import find_column
from compsem.corpus.summary import Summary
from compsem.display.tables import Table, TabularResult
from compsem.errors import DataError, StrPath, UsageError
from compsem.numerics.arrays import Float32Array, Float64Array, IndexArray
from compsem.numerics.norms import normalize_rows
from compsem.runtime.validation import check_integer
from compsem.vectors.space.space import Ranking, Space

_NEAREST_DOCUMENT_FRACTION = 0.1  # of the documents, for passages at a value of a numeric covariate
_MIN_NEAREST_DOCUMENTS = 10
_MIN_NEIGHBOR_COOCCURRENCES = 2
_MAX_PASSAGE_CANDIDATES = 200_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Regression(TabularResult):
    """An embedding regression. `regression[term]` is a row of its table, and `to_frame` gives the whole table.

    Attributes:
        word: The target, as the corpus's tokenizer spells it.
        forms: The number of occurrences of each spelling that the target matched.
        estimates: The norm, interval and p-value of each coefficient other than the intercept.
        coefficients: The vector of each term and of `"Intercept"`, of shape `(dim,)`.
        vectors: The outcome, of shape `(document_count, dim)`: the word's vector in each document, minus
            `background_weight` times the background.
        background_weight: The fraction of the corpus-wide change that was subtracted, from 0 to 1.
        cluster_count: The number of independent clusters among those documents.
        incomplete_occurrences: The number of occurrences that were dropped for missing metadata.
        contextless_occurrences: The number that were dropped because no context word has a vector.
    """

    word: str
    forms: dict[str, int]
    estimates: list[CoefficientEstimate]
    coefficients: dict[str, Float64Array]
    vectors: Float32Array
    background_weight: float
    cluster_count: int
    incomplete_occurrences: int
    contextless_occurrences: int
    _config: RegressionConfig
    _corpus: Corpus
    _formula: Formula
    _covariates: Covariates
    _design: Design
    _model: ContextModel
    _sample: Sample
    _word_coefficients: Float64Array  # without subtraction of the background

    def __repr__(self) -> str:
        return f"<Regression of {self.word!r} on {self._formula.text} in {self.document_count:,} documents>"

    def __getitem__(self, term: str) -> CoefficientEstimate:
        """Return the estimate for `term`, or raise `UsageError` if there is no such term."""
        for estimate in self.estimates:
            if estimate.term == term:
                return estimate
        raise UsageError(f"There is no term {term!r:.60}. The terms are {[row.term for row in self.estimates]}.")

    @property
    def document_count(self) -> int:
        """The number of documents in the regression."""
        return len(self.vectors)

    @property
    def occurrence_count(self) -> int:
        """The number of occurrences in those documents."""
        return len(self._sample.positions)

    @property
    def reference(self) -> dict[str, str]:
        """The reference category of each text column that the formula uses without a transformation."""
        factors = {factor.partition("[T.")[0] for term in self._design.terms for factor in term.split(":")}
        return {
            self._formula.columns[name]: str(min(values))
            for name, values in self._covariates.items()
            if values.dtype == object and not factors.isdisjoint([name, f"C({name})", f"Q({name!r})"])
        }

    @property
    def space(self) -> Space:
        """The context words, in the coordinates of `vectors`, `coefficients` and `predict_vector`."""
        return self._model.space

    @property
    def summary(self) -> Summary:
        """What was read and dropped."""
        return self._model.summary

    @property
    def settings(self) -> dict[str, Any]:
        """The parameters that determined the result."""
        return {"formula": self._formula.text, **asdict(self._config), "dim": self.space.dim, **self._corpus.to_json()}

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each coefficient: `term`, `norm`, `low`, `high`, `p_value` and `background_norm`."""
        return [estimate._asdict() for estimate in self.estimates]

    def export_vectors(self) -> Table[tuple[Any, ...]]:
        """Tabulate the observations, for other models.

        Returns:
            A table with `to_frame` and `to_csv`. Each document has a row with its index `document`, its number of
            `occurrences`, its metadata, and its vector as `dim_1`, `dim_2` and so on. A column of the formula holds
            the values that the model used, so a date is a decimal year.
        """
        columns = self._get_metadata(np.arange(self.document_count))
        for name, column_name in self._formula.columns.items():
            values = self._covariates[name]
            columns[column_name] = list(map(str, values)) if values.dtype == object else values.tolist()

        def get_unused_name(name: str) -> str:
            return get_unused_name(f"{name}_") if name in columns else name

        columns = {
            get_unused_name("document"): self._sample.documents.tolist(),
            get_unused_name("occurrences"): self._sample.occurrence_counts.tolist(),
            **columns,
            **{get_unused_name(f"dim_{index}"): cells for index, cells in enumerate(self.vectors.T.tolist(), 1)},
        }
        return Table(list(columns), zip(*columns.values(), strict=True))

    def predict_vector(self, values: Mapping[str, object] | None = None, /, **more: object) -> Float32Array:
        """Predict the word's vector at some covariate values, averaged over the observed values of the others.

        Args:
            values: A value for each of some columns of the formula: a category, a number or a date.
            **more: Values of columns whose names are identifiers.

        Returns:
            A vector of shape `(dim,)` in the coordinates of `space`. The background is never subtracted from it.

        Raises:
            DataError: If a column is not in the formula, or a category does not occur.
            UsageError: If a numeric column is given something else.
        """
        covariates = dict(self._covariates)
        for name, value in self._parse_values({**(values or {}), **more}).items():
            covariates[name] = np.repeat(
                np.array([value], object if isinstance(value, str) else None), len(self.vectors)
            )
        return np.asarray(self._design.build_matrix(covariates).mean(axis=0) @ self._word_coefficients, np.float32)

    def find_neighbors(self, values: Mapping[str, object] | None = None, /, *, k: int = 10, **more: object) -> Ranking:
        """Find the words nearest to the predicted vector, among those that occur at least twice around the target.

        Args:
            values: The covariate values, as in `predict_vector`.
            k: The maximum number of neighbors.
            **more: Values of columns whose names are identifiers.

        Returns:
            A list of `(word, cosine)` pairs, nearest first, without the target and without numerals.

        Raises:
            DataError: As for `predict_vector`.
        """
        k = check_integer("k", k)
        context_counts = np.bincount(self._sample.context_rows.ravel(), minlength=len(self.space))
        neighbors = []
        for word, cosine in self.space.neighbors(self.predict_vector(values, **more), len(self.space)):
            is_frequent = context_counts[self.space.vocab.index(word)] >= _MIN_NEIGHBOR_COOCCURRENCES
            if is_frequent and word not in self.forms and any(map(str.isalpha, word)):
                neighbors.append((word, cosine))
        return neighbors[:k]

    def find_passages(
        self, values: Mapping[str, object] | None = None, /, *, k: int = 5, **more: object
    ) -> list[Passage]:
        """Find the occurrences nearest to the predicted vector, at most one in each document.

        The candidates are the documents of the requested categories, and among those the tenth that are closest in
        the requested numbers. Their text is read from the corpus again.

        Args:
            values: The covariate values, as in `predict_vector`.
            k: The maximum number of passages.
            **more: Values of columns whose names are identifiers.

        Returns:
            The passages, the most typical first.

        Raises:
            DataError: As for `predict_vector`, or if no document has the requested combination of categories.
        """
        k = check_integer("k", k)
        sample = self._sample
        observations = np.repeat(np.arange(self.document_count), sample.occurrence_counts)
        candidate_observations = self._select_observations(self._parse_values({**(values or {}), **more}), k)
        occurrences = np.flatnonzero(np.isin(observations, candidate_observations))
        occurrences = occurrences[:: 1 + len(occurrences) // _MAX_PASSAGE_CANDIDATES]
        vectors = self._model.embed_documents(sample.context_rows[occurrences], occurrences).vectors
        cosines = normalize_rows(vectors) @ normalize_rows(self.predict_vector(values, **more)[None])[0]

        ranking = np.argsort(-cosines, kind="stable")
        _, first_ranks = np.unique(observations[occurrences[ranking]], return_index=True)
        passages = []
        for index in ranking[np.sort(first_ranks)[:k]]:
            observation = observations[occurrences[index]]
            record = int(sample.records[observation])
            position = int(sample.positions[occurrences[index]])
            text = read_passage_text(self._corpus, record, int(sample.record_offsets[observation]), position)
            metadata = {name: cells[0] for name, cells in self._get_metadata(np.array([observation])).items()}
            passages.append(Passage(text, float(cosines[index]), int(sample.documents[observation]), metadata))
        return passages

    def plot(self, path: StrPath | None = None) -> Any:
        """Draw each coefficient's norm with its interval. A numeric term is scaled to one standard deviation.

        Args:
            path: Where to save the figure, in the format of its suffix. With `None` it is not saved.

        Returns:
            The `matplotlib.figure.Figure`.

        Raises:
            MissingExtraError: If matplotlib is not installed.
            UsageError: If the suffix of `path` is not that of an image format.
        """
        columns = dict(zip(self._design.terms, self._design.matrix.T, strict=True))
        return plot_coefficients(self.word, self.estimates, columns, self.reference, path)

    def _parse_values(self, values: Mapping[str, object]) -> dict[str, Any]:
        """Return the typed value of each variable of the formula whose column is in `values`."""
        columns = self._formula.columns
        column_names = list(dict.fromkeys(columns.values()))
        values_by_column = {find_column(name, column_names, "The formula"): value for name, value in values.items()}
        return {
            name: parse_covariate_value(name, self._covariates[name], values_by_column[column_name])
            for name, column_name in columns.items()
            if column_name in values_by_column
        }

    def _select_observations(self, values: Mapping[str, Any], min_count: int) -> IndexArray:
        is_candidate = np.ones(self.document_count, np.bool_)
        distances = np.zeros(self.document_count)
        for name, value in values.items():
            observed = self._covariates[name]
            if isinstance(value, str | bool):
                is_candidate &= observed == value
            else:
                distances += np.square((observed - value) / observed.std())
        candidates = np.flatnonzero(is_candidate)
        if len(candidates) == 0:
            raise DataError(f"No document that contains the word has the values {dict(values)}. Request fewer of them.")
        nearest_count = max(int(_NEAREST_DOCUMENT_FRACTION * len(candidates)), _MIN_NEAREST_DOCUMENTS, min_count)
        max_distance = np.sort(distances[candidates])[:nearest_count][-1]
        return candidates[distances[candidates] <= max_distance]

    def _get_metadata(self, observations: IndexArray) -> dict[str, list[Any]]:
        records = self._sample.records[observations].tolist()
        columns = {}
        for name, cells in self._corpus.metadata.items():
            selected_cells = [cells[record] for record in records]
            texts = list(dict.fromkeys(cell for cell in selected_cells if isinstance(cell, str)))
            labels = dict(zip(texts, shorten_paths(texts), strict=True))
            columns[name] = [labels[cell] if isinstance(cell, str) else cell for cell in selected_cells]
        return columns
