import compsem as cs
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import reference

DOCUMENTS = st.lists(st.lists(st.sampled_from("abcdefgh"), max_size=12), min_size=1, max_size=8)
PLAYS = ["Hamlet", "Macbeth", "R&J", "Richard III", "Caesar", "Tempest", "Othello", "Lear"]
TABLE = {
    "knife": [1, 1, 4, 2, 0, 2, 0, 2],
    "dog": [2, 0, 6, 6, 0, 2, 0, 12],
    "sword": [17, 2, 7, 12, 0, 2, 0, 17],
    "love": [64, 0, 135, 63, 0, 12, 0, 48],
    "like": [75, 38, 34, 36, 34, 41, 27, 44],
}


@pytest.fixture
def plays():
    texts = [" ".join(f"{word} " * counts[play] for word, counts in TABLE.items()) for play in range(8)]
    return cs.Corpus.from_texts(texts, metadata={"title": PLAYS})


def test_term_document_weights_match_worked_example(plays):
    for counts in (cs.count(plays, cs.ByDocument("title")), cs.Counts.from_matrix(list(TABLE.values()), TABLE, PLAYS)):
        assert {word: [counts[word, play] for play in PLAYS] for word in TABLE} == TABLE
        weights = counts.tfidf()
        assert [weights[word][0] / TABLE[word][0] for word in TABLE] == pytest.approx(
            [0.125, 0.204, 0.125, 0.204, 0], abs=5e-4
        )
        assert counts.pmi()["love"][2] == pytest.approx(0.754, abs=5e-4)


def test_same_document_counts_match_worked_example(plays):
    counts = cs.count(plays, cs.SameDocument())
    assert [[counts[row, column] for column in TABLE] for row in TABLE] == [
        [6, 5, 6, 5, 6],
        [5, 5, 5, 5, 5],
        [6, 5, 6, 5, 6],
        [5, 5, 5, 5, 5],
        [6, 5, 6, 5, 8],
    ]


def test_tfidf_and_lsa_match_worked_example(cases):
    counts = cs.count(cs.Corpus(cases / "counts_tfidf.txt", documents="line"), cs.ByDocument(), min_count=1)
    space = counts.tfidf()
    assert space.words == ["a", "tide", "moon", "reef"]
    assert space["moon"][0] == pytest.approx(1.2041, abs=1e-4)
    assert space["tide"][1] == pytest.approx(0.1249, abs=1e-4)
    assert space["reef"][3] == pytest.approx(0.6021, abs=1e-4)
    assert not space["a"].any()
    assert counts.svd(4).singular_values == pytest.approx([2.9015, 1.5449, 1.0929, 0], abs=1e-4)
    assert space.documents.similarity("1", "2") == pytest.approx(1)
    assert space.svd(2).documents.similarity("1", "2") == pytest.approx(1)
    with pytest.raises(cs.DataError, match=r"10 dimensions.*limit is 4"):
        space.svd(10)


@given(DOCUMENTS, st.integers(1, 3))
def test_document_counts_match_reference(documents, min_count):
    words = reference.select_vocabulary(documents, min_count)
    assume(words)
    expected = np.array([[document.count(word) for document in documents] for word in words])
    corpus = cs.Corpus.from_texts(documents)
    np.testing.assert_array_equal(cs.count(corpus, cs.ByDocument(), min_count=min_count).matrix.toarray(), expected)
    incidence = (expected > 0).astype(int)
    np.testing.assert_array_equal(
        cs.count(corpus, cs.SameDocument(), min_count=min_count).matrix.toarray(), incidence @ incidence.T
    )


def test_count_handles_documents_that_span_threads():
    rng = np.random.default_rng(0)
    documents = [rng.zipf(1.5, length) % 500 for length in (900_000, 0, 3, 400_000, 0, 50)]
    corpus = cs.Corpus.from_texts([" ".join(map(str, ids)) for ids in documents])
    counts = cs.count(corpus, "document", threads=5)
    expected = np.array([np.bincount(ids, minlength=500) for ids in documents]).T[list(map(int, counts.rows))]
    np.testing.assert_array_equal(counts.matrix.toarray(), expected)
    incidence = (expected > 0).astype(int)
    np.testing.assert_array_equal(
        cs.count(corpus, "same_document", threads=5).matrix.toarray(), incidence @ incidence.T
    )


def test_tfidf_ignores_blank_lines(cases, write_file):
    paths = (
        cases / "counts_tfidf.txt",
        write_file("spaced.txt", (cases / "counts_tfidf.txt").read_text().replace("\n", "\n \n")),
    )
    clean, spaced = (cs.build(cs.Corpus(path, documents="line"), method="tfidf", min_count=1) for path in paths)
    np.testing.assert_array_equal(spaced.vectors.toarray()[:, ::2], clean.vectors.toarray())


def test_by_document_requires_document_unit(write_file, tmp_path):
    write_file("plays/b/lear.txt", "storm\n\nheath")
    write_file("plays/hamlet.txt", "ghost storm")
    write_file("plays/cover.png", b"\x89PNG\0")
    with pytest.raises(cs.UsageError, match="'line', 'paragraph', 'file'"):
        cs.count(tmp_path / "plays", cs.ByDocument())
    counts = cs.count(cs.Corpus(tmp_path / "plays", documents="file", on_error="skip"), cs.ByDocument(), min_count=1)
    assert counts.columns.words == ["b/lear.txt", "cover.png", "hamlet.txt"]
    assert counts["ghost", "hamlet.txt"] == 1
    assert counts["heath", 0] == 1


def test_merge_keeps_documents_separate(topics):
    def count_documents(texts):
        return cs.count(cs.Corpus.from_texts(texts), cs.ByDocument(), min_count=1)

    reference.assert_same_counts(
        count_documents(topics[:100]) + count_documents(topics[100:150]), count_documents(topics[:150])
    )


@pytest.mark.parametrize("preset", ["classic", "sklearn"])
@pytest.mark.parametrize(("documents", "words"), [(40, 300), (900, 3000), (3000, 700)])
def test_fold_in_reproduces_known_document(preset, documents, words, tmp_path):
    rng = np.random.default_rng(0)
    texts = [" ".join(map(str, rng.zipf(1.1, 30) % words)) for _ in range(documents)]
    weights = cs.count(cs.Corpus.from_texts(texts), cs.ByDocument(), min_count=1).tfidf(preset)
    np.testing.assert_allclose(weights.fold_in(texts).toarray(), weights.vectors.T.toarray(), rtol=1e-6)
    weights.svd(20, power=0.5).save(tmp_path / "lsa")
    lsa = cs.load(tmp_path / "lsa")
    np.testing.assert_allclose(lsa.fold_in(texts), lsa.documents.vectors, atol=1e-4)
    np.testing.assert_allclose(
        lsa.singular_values, np.linalg.svd(weights.vectors.toarray(), compute_uv=False)[:20], rtol=1e-3
    )
    assert lsa.search(texts[7].upper(), 1) == [("7", pytest.approx(1))]
    assert weights.search([texts[7], texts[9]], 1, metric="euclidean") == [[("7", 0)], [("9", 0)]]


def test_search_rejects_query_without_known_word(topics):
    lsa = cs.build(cs.Corpus.from_texts(topics), 8, method="lsa")
    assert all("t3" in topics[int(name)] for name, _ in lsa.search("t3w30 and unheard"))
    with pytest.raises(cs.DataError, match="unheard"):
        lsa.search("unheard")
    assert not lsa.fold_in(["unheard", ""]).any()


def test_search_command_finds_plays(data, run_cli):
    run_cli(
        "build", data / "corpus/shakespeare", "--documents", "file", "--method", "lsa", "--dim", "20", "-o", "plays"
    )
    names = run_cli("search", "plays", "Falstaff", "-k", "3").stdout.split()[::2]
    assert set(names) == {"henry_iv_1.txt", "henry_iv_2.txt", "merry_wives.txt"}
