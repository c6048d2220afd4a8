import pickle

import compsem as cs
import pytest
from compsem.analysis.comparison import result, saved
from compsem.storage.serialization import read_file, write_file_atomically


@pytest.fixture(scope="module")
def saved_path(swap_comparison, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "swap.comparison"
    swap_comparison.save(path)
    return path


@pytest.fixture(scope="module")
def axis(topic_space):
    return topic_space.build_axis(["t5w3", "t5w4"], ["t0w3", "t0w4"])


def test_loaded_comparison_gives_the_same_results(swap_comparison, saved_path, axis):
    loaded = cs.load(saved_path)
    assert loaded.shifts == swap_comparison.shifts
    assert loaded.settings == swap_comparison.settings
    assert loaded.summary == swap_comparison.summary
    assert loaded.to_html() == swap_comparison.to_html()
    assert list(loaded.project_word("t0w1", axis)) == list(swap_comparison.project_word("t0w1", axis))
    for method in ("get_trajectories", "get_contrasts", "get_neighbors", "get_concordances"):
        assert getattr(loaded, method)("t0w1").rows() == getattr(swap_comparison, method)("t0w1").rows()


def test_loaded_comparison_can_be_pickled(saved_path):
    loaded = cs.load(saved_path)
    assert pickle.loads(pickle.dumps(loaded)).to_html() == loaded.to_html()


def test_only_the_first_and_the_requested_words_are_saved_in_full(swap_comparison, axis, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(result, "_MAX_DETAILED_ROWS", 2)
    monkeypatch.setattr(saved, "_DEVIATION_BYTES", 0)
    swap_comparison.save(tmp_path / "few.comparison", words="t3w1")
    loaded = cs.load(tmp_path / "few.comparison")
    assert {row.word for row in loaded.get_concordances(["t0w1", "t3w1", "t3w2"])} == {"t0w1", "t3w1"}
    assert "no contexts or lines of t3w2" in caplog.text
    position = loaded.project_word("t3w2", axis)[0]
    assert position == swap_comparison.project_word("t3w2", axis)[0]._replace(low=None, high=None)
    assert loaded.trajectory("t3w2") == swap_comparison.trajectory("t3w2")


def test_stability_of_a_loaded_comparison_is_an_error(saved_path):
    with pytest.raises(cs.UsageError, match="get_neighbors"):
        cs.load(saved_path).stability("t0w1")


@pytest.mark.parametrize("name", ["contrasts", "means", "results", "word_frequencies", "context_weights"])
def test_load_rejects_a_truncated_array(saved_path, tmp_path, name):
    file = read_file(saved_path)
    write_file_atomically(tmp_path / "bad", file.kind, file.settings, file.arrays | {name: file.arrays[name][1:]})
    with pytest.raises(cs.DataError, match="is damaged"):
        cs.load(tmp_path / "bad")
