import compsem as cs
import numpy as np
import pandas as pd
import pytest
from compsem.vectors.space import bags


@pytest.fixture
def corpus(write_file, tmp_path, monkeypatch):
    monkeypatch.setattr(bags, "BAG_BATCH_TEXTS", 2)
    write_file("texts/a.txt", "t1w1 zebra\n\nt2w2")
    write_file("texts/b.txt", "t3w3\nt4w4\n")
    metadata = {"file": ["a.txt", "b.txt"], "document": ["x,y", "=1+1"], "year": [1990, 2000]}
    return cs.Corpus(tmp_path / "texts", documents="line", metadata=metadata)


def test_frame_repeats_the_metadata_of_a_file(topic_space, corpus):
    frame = cs.embed_corpus(topic_space, corpus).to_frame()
    assert frame["year"].tolist() == [1990, 1990, 1990, 2000, 2000]
    assert frame["document"].tolist() == [0, 1, 2, 3, 4]
    assert frame["unknown_count"].tolist() == [1, 0, 0, 0, 0]
    np.testing.assert_array_equal(frame.filter(like="dim_"), topic_space.embed_texts(corpus))


def test_numpy_file_holds_the_vectors(topic_space, corpus, tmp_path):
    cs.export_embeddings(topic_space, corpus, tmp_path / "out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), topic_space.embed_texts(corpus))


def test_parquet_file_equals_the_frame(topic_space, corpus, tmp_path):
    cs.export_embeddings(topic_space, corpus, tmp_path / "out.parquet")
    expected = cs.embed_corpus(topic_space, corpus).to_frame()
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), expected)


def test_csv_file_is_exact_and_has_no_formula(topic_space, corpus, tmp_path):
    cs.export_embeddings(topic_space, corpus, tmp_path / "out.csv.gz")
    frame = pd.read_csv(tmp_path / "out.csv.gz")
    np.testing.assert_array_equal(frame.filter(like="dim_").astype(np.float32), topic_space.embed_texts(corpus))
    assert frame["metadata_document"].tolist()[2:4] == ["x,y", "'=1+1"]


def test_skipped_records_keep_metadata_aligned(topic_space, write_file):
    path = write_file(
        "rows.jsonl", '{"text": "t1w1", "id": 1}\n{broken\n{"text": "", "id": 3}\n{"text": "of", "id": 4}'
    )
    result = cs.embed_corpus(topic_space, cs.Corpus(path, text_column="text", on_error="skip"))
    assert result.metadata["id"] == [1, 3, 4]
    assert result.token_counts.tolist() == [1, 0, 1]


def test_export_rejects_another_suffix(topic_space, corpus, tmp_path):
    with pytest.raises(cs.UsageError, match=r"\.npy, \.csv"):
        cs.export_embeddings(topic_space, corpus, tmp_path / "out.txt")
