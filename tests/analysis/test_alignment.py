import json

import compsem as cs
import pytest

STABLE_WORDS = ["stone", "water", "bread", "horse"]


@pytest.fixture
def paths(cases):
    return cases / "vectors_period_a.txt", cases / "vectors_period_b.txt"


@pytest.fixture
def spaces(paths):
    return [cs.read_vectors(path) for path in paths]


def test_align_uses_all_shared_words_by_default(spaces):
    alignment = cs.align(*spaces)
    assert alignment.cosines == pytest.approx({"cloud": 0.2425, **dict.fromkeys(STABLE_WORDS, 0.9701)}, abs=1e-4)
    assert alignment.unshared == (["scribe"], ["modem"])


def test_align_fits_only_the_anchors(spaces):
    cosines = cs.align(*spaces, STABLE_WORDS).cosines
    assert cosines == pytest.approx({"cloud": 0, **dict.fromkeys(STABLE_WORDS, 1)}, abs=1e-4)


def test_compare_rejects_unaligned_spaces(spaces, paths, run_cli):
    with pytest.raises(cs.UsageError, match="align"):
        cs.compare(*spaces)
    assert "--align" in run_cli("compare", *paths, code=2).stderr


def test_compare_command_aligns_vector_files(spaces, paths, run_cli):
    assert json.loads(run_cli("compare", *paths, "--align", "--json").stdout)["cosines"] == cs.align(*spaces).cosines
    assert "Only in vectors_period_a.txt: scribe" in run_cli("compare", *paths, "--align").stdout
