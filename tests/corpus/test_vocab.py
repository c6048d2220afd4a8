import pickle
from collections import Counter

import compsem as cs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import reference


def test_vocabulary_exceeds_span_cache():
    words = [f"w{number}" for number in range(700_000)]
    vocab = cs.Corpus.from_texts([" ".join(words)] * 2).vocabulary(2, threads=1)
    assert vocab.words == sorted(words)
    assert set(vocab.frequencies.tolist()) == {2}


@given(st.lists(st.lists(st.sampled_from("abcdeéZ"), min_size=1), min_size=1), st.integers(1, 7))
def test_vocabulary_sorts_by_count_then_spelling(documents, size):
    vocab = cs.Corpus.from_texts(documents).vocabulary(1, max_size=size)
    assert list(vocab) == reference.select_vocabulary(documents)[:size]
    assert pickle.loads(pickle.dumps(vocab)) == vocab


def test_vocab_suggests_remedy_for_unknown_word():
    vocab = cs.Corpus.from_texts(["the piano and new york"], stop_words=["the"]).vocabulary(1)
    for word, remedy in {"pianno": "'piano'", "The": "stop word", "new york": "2 words", "zzz": "min_count"}.items():
        assert word not in vocab
        with pytest.raises(KeyError, match=remedy):
            vocab.frequency(word)


def test_vocabulary_order_is_independent_of_threads():
    words = [f"the-same-long-start-{number * 7919 % 50_021}" for number in range(70_000)]
    corpus = cs.Corpus.from_texts([words])
    counts = Counter(words)
    expected = sorted(counts, key=lambda word: (-counts[word], word))
    for threads in (1, 4):
        assert cs.count(corpus, min_count=1, threads=threads).rows.words == expected


def test_find_normalizes_query_of_several_words():
    vocab = cs.Vocab(["new york", "New Delhi", "new delhi"])
    assert vocab.find("New  York") == 0
    assert vocab.find("New Delhi") == 1
