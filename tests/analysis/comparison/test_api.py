import random

import compsem as cs
import pytest
from support.topic_texts import SWAP, compare_texts, generate_documents, get_significant_words


def test_compare_ranks_swapped_words_first(swap_comparison):
    assert {shift.word for shift in swap_comparison.shifts[:2]} == {"t0w1", "t5w2"}
    assert {"t0w1", "t5w2"} <= get_significant_words(swap_comparison)


def test_compare_finds_no_shift_in_other_topics(swap_comparison):
    assert {word[:2] for word in get_significant_words(swap_comparison)} == {"t0", "t5"}


def test_compare_reports_interval_and_frequency(swap_comparison):
    shift = swap_comparison["T0W1"]
    assert 10 * swap_comparison.shifts[2].score < shift.low < shift.score < shift.high
    assert shift.frequencies["first"] == " ".join(generate_documents(80, 1)).split().count("t0w1")


@pytest.mark.parametrize(("first_size", "second_size"), [(100, 100), (30, 400)])
def test_compare_ignores_group_size_and_word_frequency(first_size, second_size):
    rng = random.Random(0)
    second = [
        " ".join(word for word in text.split() if word != "t2w3" or rng.random() < 0.3)
        for text in generate_documents(second_size, 4)
    ]
    comparison = compare_texts(generate_documents(first_size, 3), second, min_count=10, min_documents=4)
    assert not get_significant_words(comparison)
    assert comparison["t2w3"].low < 0.01


def test_compare_is_independent_of_thread_count(swap_comparison):
    comparison = compare_texts(generate_documents(80, 1), generate_documents(120, 2, SWAP), threads=1)
    assert comparison.shifts == swap_comparison.shifts


def test_compare_rejects_too_few_documents():
    with pytest.raises(cs.DataError, match="'first' has 3 documents"):
        compare_texts(generate_documents(3, 0), generate_documents(50, 1))


def test_compare_rejects_too_few_frequent_words():
    with pytest.raises(cs.DataError, match="Fewer than two words occur 500 times"):
        compare_texts(generate_documents(20, 0), generate_documents(20, 1), min_count=500)


def test_compare_rejects_unreachable_alpha():
    with pytest.raises(cs.UsageError, match="no word can reach"):
        compare_texts(["a"], ["b"], permutations=50)


def test_stability_is_high_only_within_a_topic():
    neighbors = cs.stability(cs.Corpus.from_texts(generate_documents(100, 0)), "t0w1", 14)
    assert {neighbor.word[:2] for neighbor in neighbors[:11]} == {"t0"}
    assert min(neighbor.stability for neighbor in neighbors[:11]) == 1
    assert neighbors[-1].stability < 1


def test_stability_accepts_a_few_files(write_file):
    paths = [write_file(f"{seed}.txt", "\n".join(generate_documents(40, seed))) for seed in range(3)]
    neighbors = cs.stability(cs.Corpus(paths, documents="line"), "t0w1")
    assert {neighbor.word[:2] for neighbor in neighbors} == {"t0"}
