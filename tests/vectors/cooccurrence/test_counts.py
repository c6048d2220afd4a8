import pickle

import compsem as cs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import reference


def test_counts_hold_cell_above_32_bits(tmp_path):
    counts = cs.count(cs.Corpus.from_texts(["a " * 2_200_000]), cs.Window(1000))
    assert counts["a", "a"] == 2000 * 2_200_000 - 1000 * 1001 > 2**32
    counts.save(tmp_path / "big.counts")
    assert (cs.load(tmp_path / "big.counts") + counts)["a", "a"] == 2 * counts["a", "a"]


@settings(max_examples=200)
@given(
    arrays(
        np.int64, array_shapes(min_dims=2, max_dims=2, max_side=70), elements=st.integers(0, 5) | st.integers(0, 10**12)
    ),
    st.sampled_from([1, 0.75, 0]),
    st.sampled_from([1, 5, 0.5]),
)
def test_pmi_weightings_match_reference(matrix, smoothing, shift):
    counts = cs.Counts.from_matrix(matrix, *(map(str, range(size)) for size in matrix.shape))
    ratio = reference.compute_pmi_ratio(matrix, smoothing, shift)
    pmi = np.log2(ratio, out=np.zeros(ratio.shape), where=ratio > 0)
    for name, expected in {"pmi": pmi, "ppmi": pmi.clip(0), "smooth_pmi": np.log2(1 + ratio)}.items():
        weights = getattr(counts, name)(smoothing=smoothing, shift=shift).vectors
        np.testing.assert_allclose(weights.toarray(), expected, rtol=1e-6, atol=1e-6)
        assert weights.data.all()


def test_from_matrix_accepts_fractions_and_rejects_invalid_counts():
    counts = cs.Counts.from_matrix([[0.5, 0], [1.25, 3]], ["a", "b"])
    assert counts["b", "a"] == 1.25
    assert counts.total == 4.75
    assert pickle.loads(pickle.dumps(counts))["a", "a"] == 0.5
    for bad in ([[-1]], [[np.nan]], [[2.0**63]]):
        with pytest.raises(cs.DataError, match="finite"):
            cs.Counts.from_matrix(bad, ["a"])
    with pytest.raises(cs.UsageError, match="1 by 2"):
        cs.Counts.from_matrix([[1, 2]], ["a"])


def test_unpickled_counts_are_read_only():
    counts = cs.count(cs.Corpus.from_texts(["red fox red hen"]), min_count=1)
    expected = counts.matrix.toarray()  # also fills the cache, which must not be pickled
    restored = pickle.loads(pickle.dumps(counts))
    restored.row_sums[:] = 0
    restored.column_sums[:] = 0
    for array in (restored.matrix.data, restored.matrix.indices, restored.matrix.indptr, restored.rows.frequencies):
        assert not array.flags.writeable
    np.testing.assert_array_equal(restored.matrix.toarray(), expected)
    np.testing.assert_array_equal(restored.row_sums, expected.sum(axis=1))


@pytest.mark.parametrize("weighting", ["flat", "linear"])
def test_to_frame_equals_matrix(weighting):
    counts = cs.count(cs.Corpus.from_texts(["red fox red hen"]), cs.Window(2, weighting=weighting), min_count=1)
    frame = counts.to_frame()
    assert list(frame.index) == counts.rows.words
    assert list(frame.columns) == counts.columns.words
    assert frame.to_numpy().tolist() == counts.matrix.toarray().tolist()
    assert counts.to_frame(["Fox"], ["hen", "red"]).to_numpy().tolist() == [
        [counts["fox", "hen"], counts["fox", "red"]]
    ]


def test_notebook_display_escapes_words():
    html = cs.Counts.from_matrix([[0, 7], [2, 0]], ["<b>", "hen"])._repr_html_()
    assert "&lt;b&gt;" in html
    assert ">7<" in html
