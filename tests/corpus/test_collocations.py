import json

import compsem as cs
import numpy as np
import pytest
from compsem.cli.app import make_app
from hypothesis import given
from hypothesis import strategies as st
from support import reference


def run_command(*arguments):
    arguments = list(map(str, arguments))
    make_app(arguments)(arguments, standalone_mode=False)


def assert_matches_reference(documents, min_count, threshold, threads):
    corpus = cs.Corpus.from_texts(documents)
    rows = cs.find_collocations(
        corpus, min_count=min_count, threshold=threshold, connectors=["of", "the"], passes=1, threads=threads
    )
    expected = reference.score_collocations(documents, {"of", "the"}, min_count, threshold)
    assert {row.phrase: row.count for row in rows} == {phrase: count for phrase, (count, _) in expected.items()}
    assert [row.score for row in rows] == pytest.approx([expected[row.phrase][1] for row in rows])


@pytest.fixture(scope="module")
def texts():
    generator = np.random.default_rng(0)
    phrases = ["Human Rights", "bill of rights", "United States of America", "article 5"]
    return [
        f"w{left} {phrases[index % 4]} w{right}"
        for index, (left, right) in enumerate(generator.integers(0, 500, (200, 2)))
    ]


@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "c", "of", "the"]), min_size=1, max_size=30), min_size=1, max_size=6),
    st.integers(1, 3),
    st.sampled_from([-1, -0.123, 0.0123, 0.321]),
)
def test_find_collocations_matches_reference(documents, min_count, threshold):
    assert_matches_reference(documents, min_count, threshold, threads=1)


@pytest.mark.parametrize("threads", [1, 3])
def test_find_collocations_is_exact_across_tasks(threads):
    # The pair "a a" saturates its counter.
    words = np.random.default_rng(0).choice(["a", "b", "c", "of", "the"], 140_000, p=[0.6, 0.1, 0.1, 0.1, 0.1])
    assert_matches_reference([words.tolist()], 20, -0.3, threads)


def test_find_collocations_extends_phrases_in_later_passes(texts):
    corpus = cs.Corpus.from_texts(texts)
    first_pass = cs.find_collocations(corpus, passes=1)
    pairs = {"human rights", "bill of rights", "united states", "states of america", "article 5"}
    assert {row.phrase for row in first_pass} == pairs
    rows = cs.find_collocations(corpus)
    assert {row.phrase: row.count for row in rows} == dict.fromkeys([*pairs, "united states of america"], 50)
    assert cs.tokenize("the United States of America", phrases=rows) == ["the", "united_states_of_america"]
    extensions = cs.find_collocations(cs.Corpus.from_texts(texts, phrases=first_pass))
    assert [row.phrase for row in extensions] == ["united states of america"]


def test_find_collocations_counts_occurrences_that_overlap_other_phrases():
    texts = ["new york city"] * 30 + ["brand new york city"] * 30 + ["filler"] * 300
    counts = {row.phrase: row.count for row in cs.find_collocations(cs.Corpus.from_texts(texts))}
    assert counts["new york city"] == 60


def test_find_collocations_excludes_stop_words_and_dropped_numbers_from_ends(texts):
    corpus = cs.Corpus.from_texts(texts, stop_words=["human", "states"], numbers="drop")
    assert {row.phrase for row in cs.find_collocations(corpus)} == {"bill of rights", "united states of america"}


def test_find_collocations_rejects_empty_corpus():
    with pytest.raises(cs.DataError, match="empty"):
        cs.find_collocations(cs.Corpus.from_texts(["…"]))


@pytest.mark.parametrize("form", ["table", "spreadsheet", "piped"])
def test_collocations_command_output_is_valid_as_phrases(texts, tmp_path, capsys, form):
    corpus_path = tmp_path / "corpus.txt"
    corpus_path.write_text("\n".join(texts))
    phrases_path = tmp_path / "phrases.csv"
    if form == "piped":
        run_command("collocations", corpus_path)
        phrases_path.write_text(capsys.readouterr().out)
    else:
        run_command("collocations", corpus_path, "-o", phrases_path)
    if form == "spreadsheet":
        phrases_path.write_text(phrases_path.read_text("utf-8-sig").replace(",", ";"), "utf-16", newline="\r\n")
    capsys.readouterr()
    options = ["--phrases", phrases_path, "--stop-words", "english", "--numbers", "drop", "--min-count", 50]
    run_command("count", corpus_path, "-o", tmp_path / "corpus.counts", *options, "--json")
    assert len(json.loads(capsys.readouterr().out)["tokenizer"]["phrases"]) == 6
    words = ["article_5", "bill_of_rights", "human_rights", "united_states_of_america"]
    assert cs.load(tmp_path / "corpus.counts").rows.words == words
