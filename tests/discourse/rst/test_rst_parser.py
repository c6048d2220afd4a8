"""The rhetorical parser."""

import itertools

import compsem as cs
import pytest
from compsem.discourse import relations
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.usefixtures("english")

MODELS = ["fast", "accurate", "cues"]
FRAGMENTS = st.sampled_from(["Max fell", "because", "and", ".", ",", "\n\n", "(", "he said", '"']) | st.text(max_size=4)


@pytest.mark.parametrize("model", MODELS)
def test_relations_finds_cause(model):
    (relation,) = relations("Max fell because John pushed him", model=model).relations
    assert relation.relation == "causal-cause"
    assert relation.satellite.text == "because John pushed him"
    assert relation.cues[0].text == "because"


@pytest.mark.parametrize("model", MODELS)
def test_relations_finds_sequence(model):
    (relation,) = relations("Max fell and then John pushed him", model=model).relations
    assert relation.relation == "joint-sequence"
    assert [unit.text for unit in relation.nuclei] == ["Max fell", "and then John pushed him"]


@pytest.mark.parametrize(("text", "unit_count"), [("", 0), ("Max fell.", 1)])
def test_relations_has_no_root_below_two_units(text, unit_count):
    tree = relations(text)
    assert len(tree.units) == unit_count
    assert tree.root is None


@settings(max_examples=40)
@given(st.lists(FRAGMENTS, max_size=20).map(" ".join), st.sampled_from(["fast", "cues"]))
def test_relations_covers_any_text_with_one_tree(text, model):
    tree = relations(text, model=model)
    if not {"\0", "\ufeff"} & set(text):
        assert "".join("".join(unit.text for unit in tree.units).split()) == "".join(text.split())
    assert all(text[unit.start : unit.end] == unit.text for unit in tree.units)
    assert all(first.end <= second.start for first, second in itertools.pairwise(tree.units))
    assert [leaf.first for leaf in tree.parts() if leaf.node is None] == list(range(len(tree.units)))
    assert len(tree.nodes) == max(len(tree.units) - 1, 0)
    assert tree.summary(1, sentences=False) == tree.units


def test_cues_exclude_other_uses():
    cues = relations("Cats and dogs have fought since 1990, but nobody cares because it is dull.").cues
    assert [cue.text for cue in cues] == ["but", "because"]
    assert [next(iter(cue.relations)).partition("-")[0] for cue in cues] == ["adversative", "causal"]


def test_relation_between_ranks_readings():
    readings = cs.discourse.relation_between("The plan was cheap.", "However, it failed.")
    assert readings[0].relation.startswith("adversative")
    assert sum(reading.probability for reading in readings) == pytest.approx(1)


def test_train_relations_runs_no_resolver_and_supports_coherence(write_file, tmp_path, monkeypatch):
    rows = "1\tMax fell\t0\t_\t_\t_\t0\tROOT\n2\tbecause he slipped.\t0\t_\t_\t_\t1\tcause_r\n"
    rows += "3\tAnn ran\t1\t_\t_\t_\t1\tlist_m\n4\tand Tom hid.\t0\t_\t_\t_\t3\tlist_m\n"
    paths = [write_file(f"{index}.rsd", rows) for index in range(8)]
    with monkeypatch.context() as patch:
        patch.setattr(cs.discourse.Resolver, "open", lambda *_: pytest.fail("The resolver was loaded."))
        cs.discourse.train_relations(paths, threads=1).save(tmp_path / "parser")
    text = "Ann bought a car. She drove it to Leeds."
    assert cs.discourse.coherence(text, model=tmp_path / "parser").score == cs.discourse.coherence(text).score
