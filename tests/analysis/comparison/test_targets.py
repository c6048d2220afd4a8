import compsem as cs
import pytest
from support.confounded_texts import create_topic_space
from support.topic_texts import SWAP, compare_texts, generate_documents, get_significant_words


def insert_phrase(texts):
    return [text.replace("t0w1 ", "Human Rights, ") for text in texts]


@pytest.fixture(scope="module")
def groups():
    return insert_phrase(generate_documents(80, 1)), insert_phrase(generate_documents(80, 2, SWAP))


@pytest.fixture(scope="module")
def target_comparison(groups):
    return compare_texts(*groups, words=["Human Rights", "t5w2*", "t3w1*", "t2w2", "absent"])


def test_only_the_targets_are_tested(target_comparison):
    assert {shift.word for shift in target_comparison.shifts} == {"human rights", "t5w2*", "t3w1*", "t2w2"}
    assert get_significant_words(target_comparison) == {"human rights", "t5w2*"}


def test_pattern_pools_its_forms(target_comparison, groups):
    expected = sum(word.startswith("t3w1") for text in groups[0] for word in text.split())
    assert target_comparison["T3W1*"].frequencies["first"] == expected
    assert not {row.neighbor for row in target_comparison.get_neighbors("t3w1*")} & {"t3w1", "t3w10", "t3w11"}


def test_p_values_are_adjusted_for_the_targets_alone(swap_comparison):
    expected = min((shift for shift in swap_comparison.shifts if shift.p_value > 0.5), key=lambda shift: shift.p_value)
    (shift,) = compare_texts(generate_documents(80, 1), generate_documents(120, 2, SWAP), words=expected.word).shifts
    assert shift.score == expected.score
    assert shift.p_value < expected.p_value / 5


def test_concordance_shows_the_whole_phrase(target_comparison):
    assert [row.match for row in target_comparison.get_concordances("human rights")] == ["Human Rights,"] * 6


def test_absent_target_has_missing_values(target_comparison):
    rows = target_comparison.get_trajectories("absent")
    assert [row.frequency for row in rows] == [0, 0]
    assert [row.score for row in rows] == [None, None]
    with pytest.raises(cs.DataError, match="'absent' was not tested"):
        target_comparison["absent"]


def test_compare_rejects_targets_that_are_all_too_rare(groups):
    with pytest.raises(cs.DataError, match=r"'absent' was not tested. Its frequencies are \{'first': 0"):
        compare_texts(*groups, words=["absent"])


def test_rare_group_is_missing_and_costs_no_precision(topic_space):
    texts = {"a": generate_documents(80, 1), "b": generate_documents(80, 2, SWAP)}
    rare_texts = [text.replace("t0w1 ", "t0w0 ") for text in generate_documents(80, 3)] + ["t0w1 t0w2 t0w1"]

    def compare_groups(texts_by_group):
        corpora = {group: cs.Corpus.from_texts(group_texts) for group, group_texts in texts_by_group.items()}
        return cs.compare(corpora, words="t0w1", space=topic_space)

    expected = compare_groups(texts)["t0w1"]
    comparison = compare_groups({"rare": rare_texts, **texts})
    shift = comparison["t0w1"]
    # The weights of the context words depend slightly on the text of the third group.
    assert shift.low / shift.high == pytest.approx(expected.low / expected.high, rel=0.03)
    assert shift.group_count == 2
    rows = comparison.get_trajectories("t0w1")
    assert [row.score for row in rows] == [None, 0, shift.score]
    assert {row.reference for row in rows} == {"a"}


def test_space_supplies_the_context_vectors(topic_space):
    texts = generate_documents(24, 1), generate_documents(24, 2, SWAP)
    comparison = compare_texts(*texts, words=["t0w1", "t2w2"], space=topic_space, min_count=10, min_documents=4)
    assert comparison.context_space.dim == topic_space.dim
    assert get_significant_words(comparison) == {"t0w1"}


def test_space_of_another_language_is_rejected():
    with pytest.raises(cs.DataError, match="space has only 0 of the corpus's words"):
        compare_texts(["a b c"] * 10, ["a b d"] * 10, space=create_topic_space())


def test_encoder_requires_targets(groups):
    with pytest.raises(cs.UsageError, match="--words"):
        compare_texts(*groups, encoder="any")
