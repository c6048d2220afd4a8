"""Saving and loading, and the detection of damaged files."""

import os

import compsem as cs
import numpy as np
import pytest
from compsem.sparse import matrix_file
from compsem.storage import serialization
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file
from support import reference


@pytest.mark.parametrize("mmap", [False, True])
def test_load_returns_what_was_saved(topic_counts, topic_space, tmp_path, mmap, monkeypatch):
    monkeypatch.setattr(matrix_file, "BLOCK_CELLS", 1000)
    for name, original in {"counts": topic_counts, "sparse": topic_counts.ppmi(), "dense": topic_space}.items():
        original.save(tmp_path / name)
        loaded = cs.load(tmp_path / name, mmap=mmap)
        assert type(loaded) is type(original)
        assert loaded.settings == original.settings
        assert loaded.summary == original.summary
        if name == "counts":
            reference.assert_same_counts(loaded, original)
        else:
            assert loaded.neighbors("T1W1") == original.neighbors("t1w1")
            np.testing.assert_array_equal(loaded.project({"t1w2": 3}), original.project({"t1w2": 3}))
    assert load_file(tmp_path / "dense")["vectors"].shape == topic_space.vectors.shape
    assert sorted(os.listdir(tmp_path)) == ["counts", "dense", "sparse"]


def test_load_restores_the_tokenizer(tmp_path):
    corpus = cs.Corpus.from_texts(["Apple apple the pie"], lowercase=False, stop_words=["the"])
    cs.count(corpus, min_count=1).ppmi().save(tmp_path / "s")
    space = cs.load(tmp_path / "s")
    assert space.tokenizer == corpus.tokenizer
    assert "Apple" in space
    assert "PIE" not in space


@given(st.data(), st.booleans())
def test_load_detects_truncation_and_a_flipped_bit(write_file, cases, data, truncate):
    name = data.draw(st.sampled_from(["dense.space", "window.counts"]))
    content = bytearray((cases / "version-1" / name).read_bytes())
    offset = data.draw(st.integers(0, len(content) - 1))
    content[offset] ^= 0x80
    with pytest.raises(cs.DataError, match=r"corrupt.*damaged"):
        cs.load(write_file("corrupt", bytes(content[:offset] if truncate else content)))


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda arrays: arrays["indices"].__setitem__(0, 99),
        lambda arrays: arrays["indices"].__setitem__(slice(2), [1, 0]),
        lambda arrays: arrays["indptr"].__setitem__(1, 99),
        lambda arrays: arrays["rows.ends"].__setitem__(0, -1),
        lambda arrays: arrays.update(values=arrays["values"][1:]),
        lambda arrays: arrays.update(indptr=arrays["indptr"][:-1]),
        lambda arrays: arrays.update(indices=arrays["indices"].astype(np.float32)),
        lambda arrays: arrays.pop("values"),
    ],
)
def test_load_rejects_an_invalid_structure_with_a_valid_checksum(cases, tmp_path, corrupt):
    saved = serialization.read_file(cases / "version-1" / "window.counts")
    corrupt(saved.arrays)
    serialization.write_file_atomically(tmp_path / "forged", saved.kind, saved.settings, saved.arrays)
    with pytest.raises(cs.DataError, match="damaged"):
        cs.load(tmp_path / "forged")


def test_load_rejects_another_tools_safetensors(tmp_path):
    save_file({"weight": np.ones(2)}, tmp_path / "other")
    with pytest.raises(cs.DataError, match="not a file that compsem saved"):
        cs.load(tmp_path / "other")


def test_load_rejects_a_newer_format_version(tmp_path, topic_space, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(serialization, "FORMAT_VERSION", 7)
        topic_space.save(tmp_path / "newer")
    with pytest.raises(cs.DataError, match="version 7"):
        cs.load(tmp_path / "newer")


def test_load_names_a_missing_file(tmp_path):
    with pytest.raises(cs.MissingFileError, match="absent"):
        cs.load(tmp_path / "absent")
