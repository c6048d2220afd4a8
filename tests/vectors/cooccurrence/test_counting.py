import os
import random

import compsem as cs
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import reference

DOCUMENTS = st.lists(st.lists(st.sampled_from("abcdefgh"), max_size=25), min_size=1, max_size=8)
WINDOWS = st.builds(
    cs.Window,
    st.integers(1, 12),
    st.sampled_from(["both", "left", "right"]),
    st.sampled_from(["flat", "linear", "harmonic"]),
    st.booleans(),
)


@settings(max_examples=300)
@given(DOCUMENTS, WINDOWS, st.integers(1, 4))
def test_window_counts_match_reference(documents, window, min_count):
    words = reference.select_vocabulary(documents, min_count)
    assume(words)
    counts = cs.count(cs.Corpus.from_texts(map(" ".join, documents)), window, min_count=min_count)
    expected = reference.count_windows(documents, words, window)
    assert counts.rows.words == words
    assert counts.columns.words == words
    np.testing.assert_array_equal(counts.matrix.toarray(), expected)
    np.testing.assert_allclose(counts.column_sums, expected.sum(0))
    assert counts.cells == np.count_nonzero(expected)


def test_count_rows_are_exact_and_sorted_at_every_density():
    rng = np.random.default_rng(0)
    ids = rng.zipf(1.2, 600_000) % 30_000
    counts = cs.count(cs.Corpus.from_texts([" ".join(map(str, ids))]), cs.Window(1, "right"), min_count=1)
    row_by_id = np.zeros(30_000, int)
    row_by_id[list(map(int, counts.rows))] = range(len(counts.rows))
    pairs, expected = np.unique(row_by_id[ids[:-1]] * 30_000 + row_by_id[ids[1:]], return_counts=True)
    actual = counts.matrix.tocoo()
    np.testing.assert_array_equal(actual.row.astype(int) * 30_000 + actual.col, pairs)
    np.testing.assert_array_equal(actual.data, expected)


@settings(max_examples=12)
@given(WINDOWS, st.sampled_from([None, 1e-3]), st.integers(2, 7), st.sampled_from([0, 0.1]))
def test_count_is_independent_of_threads_and_files(write_file, window, subsample, threads, line_ends):
    rng = random.Random(0)
    text = "".join(f"w{int(rng.paretovariate(0.5))}" + " \n"[rng.random() < line_ends] for _ in range(700_000))
    expected = cs.count(write_file("whole.txt", text), window, subsample=subsample, threads=1)
    cut = text.find("\n", 1_000_000) + 1
    halves = [write_file("a.txt", text[:cut].replace("\n", "\r\n\r\n")), write_file("b.txt", text[cut:])]
    reference.assert_same_counts(cs.count(halves, window, subsample=subsample, threads=threads), expected)


def test_count_handles_100_megabyte_line(write_file):
    counts = cs.count(write_file("line.txt", "ab cde fghi " * 8_500_000), cs.Window(2))
    assert counts.summary.documents == 1
    assert counts["ab", "cde"] == 16_999_999
    assert counts["fghi", "ab"] == 16_999_999


def test_count_does_not_truncate_long_line(cases):
    counts = cs.count(cases / "text_long_line.txt", cs.Window(1), min_count=1)
    assert counts.rows.frequencies.tolist() == [5001, 5001, 1, 1]
    assert counts["a", "b"] == 10001
    assert counts["b", "late"] == 1
    assert counts["late", "lantern"] == 1


def test_window_counts_match_worked_example(cases):
    def count_window(**window):
        return cs.count(cases / "counts_window.txt", cs.Window(2, **window), min_count=1)

    pairs = [("red", "red"), ("red", "fox"), ("red", "hen"), ("fox", "hen")]
    flat = count_window()
    harmonic = count_window(weighting="harmonic")
    right = count_window(side="right")
    assert [flat[pair] for pair in pairs] == [2, 2, 1, 2]
    assert [flat[pair[::-1]] for pair in pairs] == [2, 2, 1, 2]
    assert dict(zip(flat.rows, flat.row_sums, strict=True)) == {"red": 5, "fox": 4, "hen": 3, "owl": 0}
    assert flat.total == 12
    assert [harmonic[pair] for pair in pairs] == [1, 2, 1, 1.5]
    assert right["red", "hen"] == 1
    assert right["hen", "red"] == 0
    space = flat.ppmi()
    assert space.vectors.nnz == 4
    assert [space["fox"][flat.columns.index(word)] for word in ("hen", "red")] == pytest.approx([1, 0.2630], abs=1e-4)
    with pytest.raises(cs.DataError, match="no contexts"):
        space.neighbors("owl")


def test_window_keep_gaps_preserves_distances(cases):
    for keep_gaps, expected in [(False, 1), (True, 0)]:
        counts = cs.count(cases / "counts_gap.txt", cs.Window(1, keep_gaps=keep_gaps), min_count=2)
        assert counts["salt", "pepper"] == expected
        assert counts.settings["context"]["keep_gaps"] == keep_gaps
    with pytest.raises(cs.DataError, match=r"5 times.*highest count is 2"):
        cs.count(cases / "counts_gap.txt", min_count=5)


def test_count_keeps_fixed_vocabulary(caplog):
    counts = cs.count(cs.Corpus.from_texts(["red fox red hen"]), cs.Window(1), vocabulary=["Hen", "red", "owl"])
    assert counts.rows.words == ["red", "hen", "owl"]
    assert counts.rows.frequencies.tolist() == [2, 1, 0]
    assert counts["red", "red"] == 2
    assert counts.summary.out_of_vocabulary == 1
    assert "owl" in caplog.text


def test_subsampling_keeps_expected_fraction():
    corpus = cs.Corpus.from_texts(["the " * 99 + "fox"] * 1000)
    counts = cs.count(corpus, cs.Window(1), subsample=0.01, seed=1)
    assert counts.summary.subsampled == pytest.approx(99_000 * (1 - (0.01 / 0.99) ** 0.5), abs=400)
    assert counts["the", "fox"] == pytest.approx(1000, abs=5)
    assert counts.total != cs.count(corpus, cs.Window(1), subsample=0.01, seed=2).total


@pytest.mark.parametrize(
    "options",
    [
        {"min_count": 0},
        {"min_count": 2.5},
        {"threads": 0},
        {"subsample": -1},
        {"seed": -1},
        {"memory": "lots"},
        {"context": 5},
        {"vocabulary": "word"},
        {"client": "address"},
    ],
    ids=str,
)
def test_count_error_names_invalid_argument(options):
    with pytest.raises(cs.UsageError, match=next(iter(options))):
        cs.count(cs.Corpus.from_texts(["a b"]), **options)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_count_works_in_forked_child(topics, write_file):
    corpus = cs.Corpus(
        write_file("t.csv", "id,text\n" + "".join(f"1,{line}\n" for line in topics * 10)), text_column="text"
    )
    total = cs.count(corpus, threads=2).total
    if (child := os.fork()) == 0:
        os._exit(int(cs.count(corpus, threads=2).total != total))
    assert os.waitpid(child, 0)[1] == 0
