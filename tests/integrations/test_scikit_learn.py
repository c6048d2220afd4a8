import pickle

import compsem as cs
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

DOCUMENTS = st.lists(st.lists(st.sampled_from("abcdefgh"), max_size=12), min_size=1, max_size=8)


@given(DOCUMENTS, DOCUMENTS)
def test_vectorizer_matches_tfidf_vectorizer(documents, new):
    assume(any(documents))
    vectorizer = cs.Vectorizer()
    reference_vectorizer = TfidfVectorizer(analyzer=list)
    fitted = vectorizer.fit_transform(documents)
    expected = reference_vectorizer.fit_transform(documents)
    order = [reference_vectorizer.vocabulary_[word] for word in vectorizer.get_feature_names_out()]
    np.testing.assert_allclose(fitted.toarray(), expected.toarray()[:, order], atol=1e-6)
    np.testing.assert_allclose(
        vectorizer.transform(new).toarray(), reference_vectorizer.transform(new).toarray()[:, order], atol=1e-6
    )


def test_vectorizer_works_in_grid_search(topics):
    texts = [line for line in topics[:600] if "w" in line]
    labels = [line[line.index("w") - 1] for line in texts]
    grid = {"vectorizer__dim": [None, 2, 10]}
    search = GridSearchCV(make_pipeline(cs.Vectorizer(), LogisticRegression()), grid, cv=3, n_jobs=2).fit(texts, labels)
    sparse_score, dim_2_score, dim_10_score = search.cv_results_["mean_test_score"]
    assert sparse_score > 0.95
    assert dim_10_score > 0.95
    assert dim_2_score < 0.95
    assert pickle.loads(pickle.dumps(search)).predict(["t5w1 t5w2"]).tolist() == ["5"]


@pytest.mark.parametrize(
    "make_table",
    [
        lambda texts: np.array(texts)[:, None],
        lambda texts: np.array(texts, object)[:, None],
        lambda texts: pd.DataFrame({"text": texts}),
    ],
    ids=["string array", "object array", "data frame"],
)
def test_vectorizer_reads_one_column_as_texts(make_table):
    texts = ["Red fox", "red hen", "grey owl"]
    expected = cs.Vectorizer().fit_transform(texts).toarray()
    vectorizer = cs.Vectorizer()
    np.testing.assert_array_equal(vectorizer.fit_transform(make_table(texts)).toarray(), expected)
    np.testing.assert_allclose(vectorizer.transform(make_table(texts)).toarray(), expected, rtol=1e-6)


@pytest.mark.parametrize("make_table", [np.array, pd.DataFrame])
def test_vectorizer_rejects_several_columns(make_table):
    with pytest.raises(cs.UsageError, match=r"shape \(1, 2\)"):
        cs.Vectorizer().fit(make_table([["a title", "a body"]]))
