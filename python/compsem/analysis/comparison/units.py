"""The units that a comparison assumes to be independent: documents, clusters of documents, or passages."""

import enum
import logging
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from compsem.analysis.text_columns import fill_missing_keys, is_nominal, select_text_columns
from compsem.corpus.corpus import Corpus
from compsem.corpus.metadata import find_column
from compsem.errors import DataError

logger = logging.getLogger("compsem")

# Five units in each of two groups can be split in only 126 ways, so no p-value could be much below the default alpha.
MIN_UNITS_PER_GROUP = 6

type ClusterKeys = Sequence[Hashable]  # one key per record
type _Columns = dict[str, Sequence[Hashable]]


class UnitKind(enum.Enum):
    """What one resampling unit is."""

    DOCUMENT = enum.auto()
    CLUSTER = enum.auto()  # the records with one value of the column `cluster`
    TEXT = enum.auto()  # one file, or the rows that agree in every other column
    PASSAGE = enum.auto()  # consecutive documents of a group's only text

    @property
    def plural(self) -> str:
        """The name of the units in results."""
        return "clusters" if self is UnitKind.TEXT else f"{self.name.lower()}s"


@dataclass(frozen=True)
class UnitAssignment:
    """The resampling unit of each record.

    Attributes:
        kind: What one unit is.
        cluster_keys: For each group whose records are clustered, the cluster of each record.
        inferred_column: The column that defines the clusters, if `cluster` did not name it.
    """

    kind: UnitKind
    cluster_keys: Mapping[str, ClusterKeys]
    inferred_column: str | None = None


def assign_units(groups: Mapping[str, Corpus], cluster: str | None, by: str | None, is_binned: bool) -> UnitAssignment:
    """Decide which documents are resampled together.

    Args:
        groups: The corpus of each group.
        cluster: A metadata column, `"none"` for independent documents, or `None` to infer a column such as the
            speaker, and otherwise to cluster the documents of a text.
        by: The column that defines the groups, if any.
        is_binned: Whether `by` is binned, so that it still varies within a group.

    Returns:
        The assignment. It does not check that a group has enough units.

    Raises:
        DataError: If the column `cluster` is absent or has missing values.
    """
    if cluster == "none":
        return UnitAssignment(UnitKind.DOCUMENT, {})
    if cluster is not None:
        cluster_keys = {name: _read_cluster_column(corpus, cluster) for name, corpus in groups.items()}
        return UnitAssignment(UnitKind.CLUSTER, cluster_keys)

    columns = {name: _read_columns(corpus, excluded=by) for name, corpus in groups.items()}
    assignment = _infer_texts(groups, columns, binned_column=by if is_binned else None)
    nested_names = _find_nested_columns(columns, assignment)
    if clustered_assignment := _cluster_by_coarsest_column(groups, nested_names, assignment):
        return clustered_assignment
    if nested_names:
        logger.warning(
            "Documents that share their %s count as independent, so the habits of one value can be attributed to its "
            "group. To resample them together, set cluster (--cluster) to that column.",
            " or ".join(nested_names),
        )
    return assignment


def _read_cluster_column(corpus: Corpus, column: str) -> ClusterKeys:
    values = corpus.get_typed_column(column).keys
    if None in values:
        raise DataError(
            f"{values.count(None):,} of {len(values):,} documents of a group have no {column}, so their clusters are "
            f'unknown. Fill in the column, merged cells included, or exclude them with --where "{column}!=".'
        )
    return values


def _read_columns(corpus: Corpus, excluded: str | None) -> _Columns:
    names = list(corpus.metadata)
    if excluded is not None:
        names.remove(find_column(excluded, names, "The corpus's metadata"))
    return {name: corpus.get_typed_column(name).keys for name in names}


def _infer_texts(
    groups: Mapping[str, Corpus], columns: Mapping[str, _Columns], binned_column: str | None
) -> UnitAssignment:
    """Cluster the documents that belong to one text: a file, or rows that agree in every column."""
    text_keys: dict[str, ClusterKeys] = {}
    for name, corpus in groups.items():
        if not corpus.has_whole_records:
            text_keys[name] = range(len(corpus.text_source.paths))
            continue
        key_columns = list(columns[name].values())
        if binned_column is not None:
            key_columns.append(corpus.get_typed_column(binned_column).keys)
        if key_columns:
            text_keys[name] = list(zip(*select_text_columns(key_columns), strict=True))

    text_counts = {name: len(set(keys)) for name, keys in text_keys.items()}
    has_split_files = not all(corpus.has_whole_records for corpus in groups.values())
    has_split_rows = any(text_counts[name] <= len(keys) // 2 for name, keys in text_keys.items())
    if not has_split_files and not has_split_rows:
        return UnitAssignment(UnitKind.DOCUMENT, {})

    large_group_count = sum(count >= MIN_UNITS_PER_GROUP for count in text_counts.values())
    if not has_split_files and large_group_count < 2 and _are_crossed_with_groups(columns):
        _warn_of_covariates(columns, binned_column)
        return UnitAssignment(UnitKind.DOCUMENT, {})

    has_single_texts = len(text_counts) == len(groups) and max(text_counts.values()) == 1
    # One group is only bootstrapped, for the stability of neighbors, so no false-positive rate is at stake.
    if has_single_texts or (len(groups) == 1 and not large_group_count):
        return UnitAssignment(UnitKind.PASSAGE, {})
    logger.info("The documents of one file, or rows that agree in every other column, are resampled together.")
    return UnitAssignment(UnitKind.TEXT, text_keys)


def _are_crossed_with_groups(columns: Mapping[str, _Columns]) -> bool:
    """Return whether most rows of metadata recur in several groups, as a covariate does and a text cannot."""
    group_counts: Counter[Hashable] = Counter()
    for group_columns in columns.values():
        group_counts.update(set(zip(*group_columns.values(), strict=True)))
    shared_count = sum(count > 1 for count in group_counts.values())
    return not group_counts or shared_count > len(group_counts) / 2


def _warn_of_covariates(columns: Mapping[str, _Columns], binned_column: str | None) -> None:
    names = list(next(iter(columns.values())))
    if binned_column is not None:
        names.append(binned_column)
    logger.warning(
        "Each row is treated as an independent document, although many rows agree in %s. If such rows are parts of "
        "one text, the p-values describe these texts only: set cluster (--cluster) to the column that names the text.",
        ", ".join(names),
    )


def _find_nested_columns(columns: Mapping[str, _Columns], assignment: UnitAssignment) -> list[str]:
    """Find the columns whose values, like speakers, span several units and never two groups."""
    if assignment.kind is UnitKind.PASSAGE:
        return []
    nested_names = []
    for name in next(iter(columns.values())):
        value_sets = []
        unit_count = 0
        for group, group_columns in columns.items():
            values = group_columns.get(name, [None])
            value_sets.append(set(values) - {None})
            keys = assignment.cluster_keys.get(group)
            unit_count += len(values) if keys is None else len(set(keys))
        value_count = sum(map(len, value_sets))
        is_nested = len(set.union(*value_sets)) == value_count
        if is_nested and len(columns) < value_count <= unit_count // 2:
            nested_names.append(name)
    return nested_names


def _cluster_by_coarsest_column(
    groups: Mapping[str, Corpus], names: Sequence[str], assignment: UnitAssignment
) -> UnitAssignment | None:
    """Merge the units of `assignment` by the coarsest nominal column of `names` that leaves two testable groups."""
    candidates = []
    for name in names:
        if not all(name in corpus.metadata and is_nominal(corpus.get_typed_column(name)) for corpus in groups.values()):
            continue
        cluster_keys = {}
        for group, corpus in groups.items():
            keys = corpus.get_typed_column(name).keys
            unit_keys = assignment.cluster_keys.get(group, range(len(keys)))
            cluster_keys[group] = fill_missing_keys(keys, ((group, key) for key in unit_keys))
        cluster_counts = sorted(len(set(keys)) for keys in cluster_keys.values())
        if len(groups) > 1 and cluster_counts[-2] >= MIN_UNITS_PER_GROUP:
            candidates.append((sum(cluster_counts), UnitAssignment(UnitKind.CLUSTER, cluster_keys, name)))
    if not candidates:
        return None
    _, coarsest = min(candidates, key=lambda candidate: candidate[0])
    logger.info(
        "Documents that share their %s are resampled together. Set cluster (--cluster) to override this.",
        coarsest.inferred_column,
    )
    return coarsest
