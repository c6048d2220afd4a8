import compsem as cs
import pytest
from compsem.analysis.comparison.numerals import is_numeral
from support.topic_texts import SWAP, compare_texts, generate_documents, get_significant_words


@pytest.mark.parametrize("word", ["1990", "3.5", "1,000", "1990s", "21st", "٣", "forty", "sixty-ninth", "xxiv"])
def test_is_numeral_accepts_numbers(word):
    assert is_numeral(word)


@pytest.mark.parametrize("word", ["g7", "covid-19", "3d", "one", "second", "i", "mix", "tent", "fort"])
def test_is_numeral_rejects_words(word):
    assert not is_numeral(word)


def test_numerals_are_ranked_only_on_request():
    groups = [
        [text.replace("t5w2", "1990") for text in texts]
        for texts in (generate_documents(80, 1), generate_documents(80, 2, SWAP))
    ]
    assert "1990" not in {shift.word for shift in compare_texts(*groups).shifts}
    assert "1990" in get_significant_words(compare_texts(*groups, numerals=True))
    assert compare_texts(*groups, words="1990")["1990"].significant


def test_effect_size_of_a_swap_is_about_one(swap_comparison):
    assert swap_comparison["t0w1"].effect_size == pytest.approx(1, abs=0.3)
    assert swap_comparison["t3w1"].effect_size < 0.05


def test_min_score_is_the_null_hypothesis(swap_comparison):
    groups = generate_documents(80, 1), generate_documents(120, 2, SWAP)
    score = swap_comparison["t0w1"].score
    assert compare_texts(*groups, words="t0w1", min_score=score / 2)["t0w1"].significant
    assert not compare_texts(*groups, words="t0w1", min_score=score)["t0w1"].significant


def test_new_word_is_listed_with_its_first_period():
    texts = generate_documents(240, 0)
    texts[80:] = [text.replace("t0w2", "novel") for text in texts[80:]]
    corpus = cs.Corpus.from_texts(texts, metadata={"year": range(1760, 2000)})
    comparison = cs.compare(corpus, by="year", bins=80, dim=10)
    (new_word,) = comparison.new_words
    assert new_word.word == "novel"
    assert new_word.group == "1840–1919"
    assert comparison["novel"].new_in == "1840–1919"
    assert "New words by group" in comparison.to_html()
