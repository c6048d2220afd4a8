import pickle
import subprocess
import sys

import compsem as cs
import numpy as np
import pytest


def test_build_recovers_topics(topics):
    space = cs.build(cs.Corpus.from_texts(topics), dim=8, subsample=None)
    for word in ("t0w0", "T5W9"):
        assert {other[:2] for other, _ in space.neighbors(word)} == {word[:2].lower()}
    assert space.settings["svd"]["dim"] == 8
    assert space.vectors.shape[1] == 8
    assert space.summary.tokens == sum(len(line.split()) for line in topics)


def test_neighbors_rejects_invalid_queries(topic_space):
    with pytest.raises(cs.UnknownWordError, match="t1w1"):
        topic_space["t1ww1"]
    for query, message in [
        (np.zeros(16), "zero"),
        (np.ones(3), "16 values"),
        (np.full(16, np.nan), "finite"),
        (None, "finite"),
    ]:
        with pytest.raises(cs.CompsemError, match=message):
            topic_space.neighbors(query)
    with pytest.raises(cs.UsageError, match="k must"):
        topic_space.neighbors("the", 0)


def test_space_is_immutable():
    source = np.eye(2, dtype=np.float32)
    space = cs.Space(["a", "b"], source)
    source[0] = 5
    space["a"][:] = 5
    assert space["a"].tolist() == [1, 0]
    assert pickle.loads(pickle.dumps(space))["a"].tolist() == [1, 0]
    with pytest.raises(ValueError, match="read-only"):
        space.vectors[0] = 1
    with pytest.raises(cs.DataError, match="twice"):
        cs.Space(["a", "a"], source)


@pytest.mark.parametrize(
    "apply_weighting", [cs.Counts.unweighted, cs.Counts.smooth_pmi, lambda counts: counts.ppmi(smoothing=0.75, shift=2)]
)
def test_project_reproduces_word_vector(topics, apply_weighting):
    counts = cs.count(cs.Corpus.from_texts(topics), cs.Window(3, weighting="harmonic"))
    sparse = apply_weighting(counts)
    np.testing.assert_allclose(sparse.project(counts).toarray(), sparse.vectors.toarray(), rtol=1e-5)
    space = sparse.svd(10, power=0.25)
    row = counts.matrix[[7]].toarray()[0]
    tolerance = {"atol": 1e-4 * np.abs(space.vectors).max()}
    np.testing.assert_allclose(space.project(counts), space.vectors, **tolerance)
    np.testing.assert_allclose(space.project(counts.matrix), space.vectors, **tolerance)
    named = {word: count for word, count in zip(counts.columns, row, strict=True) if count}
    for single in (row, named):
        np.testing.assert_allclose(space.project(single), space.vectors[7], **tolerance)


def test_project_matches_contexts_by_name(topic_space, caplog):
    other = cs.count(cs.Corpus.from_texts(["novel t2w3 t2w1 t2w1 unheard"]), min_count=1)
    vector = topic_space.project(other)[other.rows.index("novel")]
    np.testing.assert_allclose(vector, topic_space.project({"t2w3": 1, "T2W1": 2}), rtol=1e-5)
    assert topic_space.neighbors(vector, 1)[0][0].startswith("t2")
    assert "2 contexts" in caplog.text
    with pytest.raises(cs.DataError, match="no vector"):
        topic_space.project({"unheard": 1})


def test_import_defers_heavy_modules():
    code = "import sys, compsem; print(*{'scipy', 'rich', 'typer', 'pyarrow', 'compsem.vectors'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
    assert all(getattr(cs, name) for name in cs.__all__)


@pytest.mark.parametrize("protocol", [4, 5])
@pytest.mark.parametrize("method", ["svd", "ppmi", "lsa", "tfidf", "skipgram"])
def test_unpickled_space_is_read_only(topics, method, protocol):
    space = cs.build(cs.Corpus.from_texts(topics[:300]), 4, method=method)
    get_space_arrays(space)  # fills the caches, which must not be pickled
    restored = pickle.loads(pickle.dumps(space, protocol))
    assert type(restored) is type(space)
    assert restored.settings == space.settings
    assert [name for name, array in get_space_arrays(restored).items() if array.flags.writeable] == []
    np.testing.assert_equal(get_space_arrays(restored), get_space_arrays(space))


def get_space_arrays(space):
    arrays = {
        "vectors": space.vectors.data if space.is_sparse else space.vectors,
        "norms": space.index.norms,
        "frequencies": space.vocab.frequencies,
        "singular_values": space.singular_values,
        "basis": space.projection.basis,
    }
    if space.projection.weighting:
        arrays["column_factors"] = space.projection.weighting.column_factors
        arrays["term_factors"] = space.projection.weighting.term_factors
    if isinstance(space, cs.DocumentSpace):
        arrays["documents"] = space.documents.vectors.data if space.is_sparse else space.documents.vectors
    return {name: array for name, array in arrays.items() if array is not None}


def test_query_of_several_words_is_lowercased(cases):
    space = cs.read_vectors(cases / "reported" / "vectors_multiword.txt")
    assert "New York" in space
    assert space["New York"].tolist() == [1, 0]
    assert space.neighbors("New York", 1) == [("paris", pytest.approx(0.8))]
    assert space.similarity("Paris", "NEW YORK") == pytest.approx(0.8)
