"""The tables that `compare` prints."""

import logging
from typing import Any

import compsem as cs
from compsem.cli.printing import escape_controls, print_json, print_rows
from compsem.errors import DataError

logger = logging.getLogger("compsem")

TABLE_NAMES = ("shifts", "new-words", "trajectories", "contrasts", "neighbors", "concordances", "axis")

_NEIGHBOR_COUNT = 8


def build_table(comparison: "cs.Comparison", name: str, labels: list[str], axis: "cs.Axis | None") -> "cs.Table[Any]":
    """Build the table `name`, other than the shifts, for the words `labels`. Only the table `axis` has an `axis`."""
    if axis is not None:
        positions = [position for label in labels for position in comparison.project_word(label, axis)]
        return cs.Table(cs.AxisPosition._fields, positions)
    match name:
        case "trajectories":
            return comparison.get_trajectories(labels)
        case "contrasts":
            return comparison.get_contrasts(labels)
        case "neighbors":
            return comparison.get_neighbors(labels)
        case "concordances":
            return comparison.get_concordances(labels)
    return comparison.new_words


def print_shifts(comparison: "cs.Comparison", labels: list[str], k: int, as_json: bool, with_stability: bool) -> None:
    """Print the shifts and details of `labels`, or without any the first `k` shifts. JSON has every shift."""
    requested_shifts = []
    for label in labels:
        try:
            requested_shifts.append(comparison[label])
        except DataError as error:
            logger.warning("%s", error)
    details = _collect_details(comparison, labels, with_stability)
    if as_json:
        print_json(
            {
                "groups": comparison.groups,
                **comparison.settings,
                "verdict": comparison.verdict,
                "corpus_shift": comparison.corpus_shift._asdict(),
                "shifts": [shift._asdict() for shift in comparison.shifts],
                "new_words": comparison.new_words.rows(),
                "details": details,
            }
        )
        return

    rows: list[list[object]] = [["word", "score", "low", "high", "p", "significant", *comparison.groups]]
    rows[0] += ["effect_size", "corpus_effect_size", "new_in"]
    for shift in requested_shifts if labels else comparison.shifts[:k]:
        test = [shift.word, shift.score, shift.low, shift.high, shift.p_value, "yes" if shift.significant else "no"]
        sizes = [shift.effect_size, shift.corpus_effect_size]
        rows.append([*test, *shift.frequencies.values(), *sizes, shift.new_in or "-"])
    print_rows(rows)
    for label, details_by_group in details.items():
        for group, group_details in details_by_group.items():
            _print_details(label, group, group_details)


def _collect_details(
    comparison: "cs.Comparison", labels: list[str], with_stability: bool
) -> dict[str, dict[str, dict[str, Any]]]:
    """Return the JSON form of the details of `labels`, by word and group."""
    records: dict[str, dict[str, dict[str, Any]]] = {}
    for label, details_by_group in comparison.details(labels, _NEIGHBOR_COUNT).items():
        stable_neighbors = comparison.stability(label, _NEIGHBOR_COUNT) if with_stability else {}
        records[label] = {}
        for group, details in details_by_group.items():
            neighbors = [{"word": word, "cosine": cosine, "stability": None} for word, cosine in details.neighbors]
            if with_stability:
                neighbors = [neighbor._asdict() for neighbor in stable_neighbors[group]]
            lines = [line._asdict() | {"source": line.source} for line in details.lines]
            records[label][group] = details._asdict() | {"neighbors": neighbors, "lines": lines}
    return records


def _format_neighbor(neighbor: dict[str, Any]) -> str:
    stability = "" if neighbor["stability"] is None else f" ({neighbor['stability']:.0%})"
    return f"{neighbor['word']}{stability}"


def _print_details(word: str, group: str, details: dict[str, Any]) -> None:
    output_lines = [
        "",
        f"{word} in {group}: {details['frequency']:,} times, {details['per_million']:,.0f} per million",
        "  neighbors: " + ", ".join(map(_format_neighbor, details["neighbors"])),
        "  contexts: " + ", ".join(context for context, _ in details["contexts"]),
    ]
    for line in details["lines"]:
        citation = f"  ({line['source']})" if line["source"] else ""
        output_lines.append(f"  {line['left']} [{line['word']}] {line['right']}{citation}")
    print("\n".join(map(escape_controls, output_lines)))
