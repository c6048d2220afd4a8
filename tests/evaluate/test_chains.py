"""Reading and scoring files of coreference chains."""

import csv
import json

import compsem as cs
import pytest
from compsem.discourse.coreference.annotations import read_annotated
from compsem.evaluate.chain_metrics import compute_chain_scores, count_chain_matches

CONLL_METRICS = ("muc", "bcub", "ceafe", "conll")
GAP_HEADER = "ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref\n"


def format_conll(*annotations):
    rows = [f"a\t0\t{index}\tw\t{annotation}\n" for index, annotation in enumerate(annotations)]
    return "#begin document (a); part 000\n" + "".join(rows)


def add_bom_spaces_and_crlf(text):
    return "\ufeff" + text.replace("\t", "  ").replace("\n", " \r\n")


def test_score_chains_matches_the_reference_scorer(data):
    directory = data / "coref/scorer-cases"
    rows = list(csv.DictReader((directory / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) == 91
    for row in rows:
        actual = cs.evaluate.score_chains(directory / row["key"], directory / row["response"])[row["metric"]]
        expected = [float(row[name]) for name in ("recall", "precision", "f1")]
        assert actual == pytest.approx(expected, abs=1e-4), row


@pytest.mark.parametrize(
    ("system", "expected"), [("dcoref", [60.99, 47.90, 46.44, 51.78]), ("scoref", [57.83, 43.19, 38.72, 46.58])]
)
def test_score_chains_matches_published_wikicoref_scores(extract_archive, system, expected):
    directory = extract_archive("coref/wikicoref.tar.zst", "-OntoNotesScheme")
    scores = cs.evaluate.score_chains(directory / "key-OntoNotesScheme", directory / f"{system}-OntoNotesScheme")
    assert [100 * scores[name].f1 for name in CONLL_METRICS] == pytest.approx(expected, abs=0.011)


@pytest.mark.parametrize("reformat", [str, add_bom_spaces_and_crlf])
def test_score_command_counts_a_repeated_mention_once(run_cli, cases, write_file, reformat):
    response = write_file("response", reformat((cases / "chains_response.conll").read_text()))
    process = run_cli("score", cases / "chains_key.conll", response, "--json")
    scores = json.loads(process.stdout)
    assert [scores[name]["f1"] for name in CONLL_METRICS] == pytest.approx([2 / 3, 11 / 15, 0.8, 11 / 15])
    assert "line 2: the mention that ends with 'm1'" in process.stderr


def test_lea_matches_the_example_of_its_paper():
    score = compute_chain_scores(count_chain_matches(["abc", "defg"], ["ab", "cd", "fghi"]))["lea"]
    assert score.recall == pytest.approx(5 / 21)
    assert score.precision == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (format_conll("-", "(1", "-"), "line 3: .* never closed"),
        (format_conll("1)"), "line 2: .* never opened"),
        (GAP_HEADER + "1\tAl met Bo. He left.\tHe\t3\tAl\t0\tTRUE\tBo\t7\tFALSE\n", "line 2: .* offsets"),
        ("Just some text.", "not in the format"),
    ],
    ids=["unclosed", "unopened", "wrong offset", "plain text"],
)
def test_reader_reports_the_cause_of_a_malformed_file(write_file, content, message):
    with pytest.raises(cs.DataError, match=message):
        read_annotated(write_file("malformed", content))


def test_score_chains_rejects_documents_of_different_length(write_file):
    with pytest.raises(cs.DataError, match="2 words in the key and 1"):
        cs.evaluate.score_chains(
            write_file("key", format_conll("(1)", "(1)")), write_file("response", format_conll("(1)"))
        )
