import pickle
from collections import Counter

import compsem as cs
import numpy as np
import pytest
from compsem import _core
from compsem.corpus.vocab import build_lexicon
from compsem.runtime.execution import ExecutionContext
from compsem.sparse.block_matrix import PANEL_WIDTH, allocate_panel
from compsem.sparse.csr_block import CsrBlock
from compsem.vectors.space.derivation import compute_derivation_scores
from hypothesis import given, settings
from hypothesis import strategies as st
from support.morphology import DIM, HELD_OUT_WORDS, STEMS, TRUE_VECTORS, make_plain_space, make_subword_space


def list_ngrams(word):
    text = f" {word.lower().replace('_', ' ')} "
    return {text[start : start + length] for length in (3, 4, 5) for start in range(len(text) - length + 1)}


@settings(max_examples=40)
@given(st.lists(st.text("abÄ語_", max_size=7), unique=True, max_size=12))
def test_ngram_encoding_matches_reference(words):
    execution = ExecutionContext(2)
    lexicon = build_lexicon(words)
    ngrams = _core.count_ngrams(execution, lexicon, 3, 5)
    expected_counts = Counter(ngram for word in words for ngram in list_ngrams(word))
    assert dict(zip(ngrams.get_words(), ngrams.get_counts(), strict=True)) == expected_counts
    frequent = ngrams.select_frequent(execution, 2, 1000, build_lexicon([]))
    features = CsrBlock(*_core.encode_ngrams(execution, lexicon, frequent, 3, 5))
    for row, word in enumerate(words):
        expected = sorted(ngram for ngram in list_ngrams(word) if expected_counts[ngram] >= 2)
        assert sorted(map(frequent.get_word, features.get_row(row)[0])) == expected


def test_ridge_epochs_converge_to_the_closed_form():
    generator = np.random.default_rng(0)
    features = generator.random((30, 12)) * (generator.random((30, 12)) < 0.3)
    targets = generator.normal(size=(30, PANEL_WIDTH))
    fitted = allocate_panel(30)
    fitted[:] = targets
    weights = allocate_panel(12)
    for _ in range(60):
        _core.run_ridge_epoch(
            CsrBlock.from_scipy(features, np.float32), generator.permutation(30), 0.6, fitted, weights
        )
    expected = np.linalg.solve(features.T @ features + 0.6 * np.eye(12), features.T @ targets)
    np.testing.assert_allclose(weights, expected, atol=1e-4)


def test_cell_dots_match_the_dense_product():
    generator = np.random.default_rng(0)
    pattern = generator.random((9, 7)) < 0.4
    left = generator.normal(size=(9, 21)).astype(np.float32)
    right = generator.normal(size=(7, 21)).astype(np.float32)
    dots = _core.compute_cell_dots(CsrBlock.from_scipy(pattern, np.float32), left, right)
    np.testing.assert_allclose(dots, (left @ right.T)[pattern], atol=1e-5)


def test_derivation_scores_need_a_similar_stem():
    words = ["dance", "dancing", "corn", "corner"]
    vectors = np.array([[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], np.float32)
    assert compute_derivation_scores(words, vectors, np.ones(4, np.float32)).tolist() == [0, 1, 0, 0]


def test_fit_subwords_reduces_the_noise_of_known_words():
    def compute_mean_cosine(space):
        return np.mean([space.similarity(word, TRUE_VECTORS[word]) for word in space])

    assert compute_mean_cosine(make_subword_space()) > compute_mean_cosine(make_plain_space()) + 0.05


def test_fit_subwords_keeps_norms_and_zero_vectors():
    plain = make_plain_space()
    space = cs.Space([*plain.words, STEMS[0] + "ly"], [*plain.vectors, np.zeros(DIM)])
    np.testing.assert_allclose(space.fit_subwords().index.norms, space.index.norms, rtol=1e-5)


def test_fit_subwords_keeps_an_unrelated_look_alike_out_of_the_neighbors():
    plain = make_plain_space()
    look_alikes = [stem + "o" for stem in STEMS[20:]]
    unrelated_vectors = np.random.default_rng(2).normal(size=(len(look_alikes), DIM))
    for vector, word in zip(unrelated_vectors, look_alikes, strict=True):  # remove any similarity by chance
        stem_vector = plain[word[:-1]]
        vector -= stem_vector * (vector @ stem_vector) / (stem_vector @ stem_vector)
    space = cs.Space([*plain.words, *look_alikes], [*plain.vectors, *unrelated_vectors]).fit_subwords()
    assert not [word for word in look_alikes if word in dict(space.neighbors(word[:-1], 5))]
    assert np.mean([space.similarity(word, word[:-1]) for word in look_alikes]) < 0.3


def test_fit_subwords_is_independent_of_the_thread_count():
    np.testing.assert_array_equal(make_plain_space().fit_subwords(threads=3).vectors, make_subword_space().vectors)


def test_fit_subwords_accepts_words_without_common_ngrams():
    space = cs.Space(["oak", "elm"], [[3, 4], [0, 1]]).fit_subwords()
    np.testing.assert_allclose(space.vectors, [[3, 4], [0, 1]], atol=1e-6)
    assert space.infer_vector("ash").any()


def test_fit_subwords_rejects_sparse_and_fitted_spaces(topic_counts):
    with pytest.raises(cs.UsageError, match="dense space"):
        topic_counts.ppmi().fit_subwords()
    with pytest.raises(cs.UsageError, match="subwords already"):
        make_subword_space().fit_subwords()
    with pytest.raises(cs.UsageError, match="subwords has no effect"):
        cs.build(topic_counts, method="ppmi", subwords=True)


def test_infer_vector_places_a_held_out_word_beside_its_stem():
    space = make_subword_space()
    for word in HELD_OUT_WORDS:
        ((nearest, _),) = space.neighbors(space.infer_vector(word.upper()), 1)
        assert nearest.startswith(word.removesuffix("ing"))
    with pytest.raises(cs.UnknownWordError):
        space[HELD_OUT_WORDS[0]]


def test_infer_vector_returns_the_vector_of_a_known_word():
    for space in (make_plain_space(), make_subword_space()):
        np.testing.assert_array_equal(space.infer_vector(STEMS[0]), space[STEMS[0]])
    with pytest.raises(cs.UsageError, match="subwords=True"):
        make_plain_space().infer_vector("unknown")


@pytest.mark.parametrize("word", ["", "日本語", "\ud800", "?! ?!", "x" * 10_000], ids=ascii)
def test_infer_vector_gives_any_string_a_vector(word, caplog):
    space = make_subword_space()
    assert np.linalg.norm(space.infer_vector(word)) == pytest.approx(np.median(space.index.norms))
    assert "mean vector" in caplog.text


def test_subwords_survive_saving_and_pickling(tmp_path):
    space = make_subword_space()
    space.save(tmp_path / "space")
    cs.compose.Additive(space).save(tmp_path / "model")
    copies = [
        cs.load(tmp_path / "space", mmap=True),
        cs.load(tmp_path / "model").space,
        pickle.loads(pickle.dumps(space)),
    ]
    for copy in copies:
        np.testing.assert_array_equal(copy.infer_vector(HELD_OUT_WORDS[0]), space.infer_vector(HELD_OUT_WORDS[0]))
        assert copy.settings["subwords"] == {"min_length": 3, "max_length": 6, "min_words": 3}


def test_project_gives_back_the_refined_vectors(topic_counts):
    plain = topic_counts.ppmi().svd(8, effort=3)
    space = plain.fit_subwords()
    assert np.abs(space.vectors - plain.vectors).max() > 0.01
    np.testing.assert_allclose(space.project(topic_counts), space.vectors, atol=1e-3)
    row = {context: topic_counts["t1w1", context] for context in topic_counts.columns}
    np.testing.assert_allclose(space.project(row, words=["t1w1"]), space["t1w1"], atol=1e-3)
    np.testing.assert_allclose(space.project(row), plain["t1w1"], atol=1e-3)


def test_observe_leaves_phrases_unrefined(topics, topic_space):
    corpus = cs.Corpus.from_texts(topics[:500])
    observed = cs.compose.observe(corpus, topic_space.fit_subwords(), ["t1w0 t1w1"])
    np.testing.assert_array_equal(observed.vectors, cs.compose.observe(corpus, topic_space, ["t1w0 t1w1"]).vectors)


def test_lsa_with_subwords_folds_in_its_own_documents(topics, tmp_path):
    cs.build(cs.Corpus.from_texts(topics[:200]), 8, method="lsa", min_count=1, subwords=True).save(tmp_path / "lsa")
    space = cs.load(tmp_path / "lsa")
    np.testing.assert_allclose(space.fold_in(topics[:200]), space.documents.vectors, atol=1e-3)


@pytest.mark.parametrize("method", ["svd", "skipgram", "hybrid"])
def test_build_fits_subwords(topics, method):
    options = {} if method == "svd" else {"epochs": 1}
    space = cs.build(cs.Corpus.from_texts(topics[:500]), 8, method=method, subwords=True, threads=1, **options)
    assert space.infer_vector("t3w99").shape == (8,)
