"""Observed phrases: their counts against a reference implementation, and their vectors."""

import collections
import random

import compsem as cs
import pytest
from compsem import compose
from hypothesis import given
from hypothesis import strategies as st

WORD = st.sampled_from("abcde")

PARSED = """\
1 The the DET _ _ 3 det _ _
2 old old ADJ _ _ 3 amod _ _
3 dogs dog NOUN _ _ 5 nsubj _ _
4 , , PUNCT _ _ 5 punct _ _
5 chased chase VERB _ _ 0 root _ _
6 farm farm NOUN _ _ 7 compound _ _
7 cats cat NOUN _ _ 5 obj _ _
8 daily daily ADV _ _ 5 advmod _ _

1 Cats cat NOUN _ _ 3 nsubj:pass _ _
2 are be AUX _ _ 3 aux:pass _ _
3 chased chase VERB _ _ 0 root _ _
4 by by ADP _ _ 5 case _ _
5 dogs dog NOUN _ _ 3 obl:agent _ _
6 here here ADV _ _ 3 advmod _ _
"""


@pytest.fixture
def parsed(write_file):
    return cs.Corpus(write_file("parsed.conllu", PARSED), lemmas=True)


def count_reference_contexts(lines, phrase, window, vocabulary):
    counts = collections.Counter()
    for words in lines:
        for start in range(len(words)):
            end = start + len(phrase)
            if tuple(words[start:end]) != phrase:
                continue
            for side, side_words in (("left", words[:start][::-1]), ("right", words[end:])):
                if window.side not in (side, "both"):
                    continue
                context = [word for word in side_words if word in vocabulary or window.keep_gaps][: window.size]
                for distance, word in enumerate(context):
                    if word in vocabulary:
                        counts[word] += 1 if window.weighting == "flat" else 1 - distance / window.size
    return counts


def get_nonzero_counts(counts, phrase):
    return {context: counts[phrase, context] for context in counts.columns if counts[phrase, context]}


@given(
    st.lists(st.lists(WORD, max_size=12), max_size=6),
    st.lists(st.lists(WORD, min_size=1, max_size=3).map(tuple), min_size=1, max_size=8),
    st.builds(
        cs.Window,
        st.integers(1, 4),
        st.sampled_from(["both", "left", "right"]),
        st.sampled_from(["flat", "linear"]),
        st.booleans(),
    ),
)
def test_count_phrases_matches_reference(lines, phrases, window):
    lines = [*lines, list("abc")]
    corpus = cs.Corpus.from_texts([" ".join(words) for words in lines])
    counts = compose.count_phrases(corpus, cs.count(corpus, window, vocabulary=list("abc")).ppmi(), phrases)
    assert counts.rows.words == [" ".join(phrase) for phrase in dict.fromkeys(phrases)]
    for phrase in phrases:
        expected = count_reference_contexts(lines, phrase, window, set("abc"))
        assert get_nonzero_counts(counts, " ".join(phrase)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "phrase", "frequency", "contexts"),
    [
        ("adjective_noun", "old dog", 1, {"the": 1, "chase": 1}),
        ("noun_noun", "farm cat", 1, {"chase": 1, "daily": 1}),
        ("subject_verb", "dog chase", 2, {"old": 1, "farm": 1, "be": 1, "here": 1}),
        ("verb_object", "chase cat", 2, {"dog": 1, "daily": 1, "by": 1}),
        ("subject_verb_object", "dog chase cat", 2, {"old": 1, "daily": 1, "here": 1}),
        ("determiner_noun", "the dog", 1, {"chase": 1}),
        ("preposition_noun", "by dog", 1, {"chase": 1, "here": 1}),
    ],
)
def test_count_phrases_finds_each_kind_with_its_window(parsed, kind, phrase, frequency, contexts):
    counts = compose.count_phrases(parsed, cs.count(parsed, cs.Window(1), min_count=1).ppmi(), kind=kind, min_count=1)
    assert counts.rows.words == [phrase]
    assert counts.rows.frequency(phrase) == frequency
    assert counts.summary.tokens == 13
    assert get_nonzero_counts(counts, phrase) == contexts


def test_count_phrases_excludes_dependency_within_phrase(parsed):
    space = cs.count(parsed, cs.Dependency(), min_count=1).ppmi()
    counts = compose.count_phrases(parsed, space, ["old dog", "old cat"], kind="adjective_noun")
    assert set(get_nonzero_counts(counts, "old dog")) == {"the/det", "chase/nsubj-1"}
    assert counts.row_sums.tolist() == [2, 0]


def test_observe_reproduces_word_vector_across_chunks():
    rng = random.Random(0)
    corpus = cs.Corpus.from_texts([" ".join(f"w{int(rng.paretovariate(0.5)) % 90}" for _ in range(500_000)), "w1 w2"])
    space = cs.build(corpus, 8, subsample=1e-2)
    for threads in (1, 3):
        observed = compose.observe(corpus, space, ["w1", "W77"], threads=threads)
        assert observed.vocab.frequency("w77") == space.vocab.frequency("w77")
        assert space.similarity(observed["w77"], "w77") > 0.9999


def test_observe_warns_of_rare_phrases(topics, topic_space, caplog):
    observed = compose.observe(cs.Corpus.from_texts(topics), topic_space, ["t1w0 t1w1", "t1w0 t2w0"])
    assert observed.words == ["t1w0 t1w1"]
    assert "1 of the 2 phrases are too rare to have a vector, such as 't1w0 t2w0'" in caplog.text


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"phrases": ["t1w0 t2w0"]}, cs.DataError, "None of the 1 phrases"),
        ({"phrases": "t1w0 t1w1"}, cs.UsageError, "must be a list"),
        ({"phrases": ["..."]}, cs.DataError, "contains no word"),
        ({"phrases": ["a " * 200]}, cs.UsageError, "at most 100"),
        ({"kind": "adjective_noun"}, cs.UsageError, "need parsed text"),
    ],
)
def test_observe_rejects_invalid_phrases(topics, topic_space, options, error, message):
    with pytest.raises(error, match=message):
        compose.observe(cs.Corpus.from_texts(topics), topic_space, **options)


@pytest.mark.parametrize(
    ("kind", "error", "message"),
    [("noun_noun", cs.DataError, "occurs 5 times"), ("idiom", cs.UsageError, "adjective_noun")],
)
def test_observe_rejects_rare_or_unknown_kind(parsed, kind, error, message):
    with pytest.raises(error, match=message):
        compose.observe(parsed, cs.count(parsed, min_count=1).ppmi(), kind=kind)


def test_observe_rejects_unsuitable_space(parsed, topics):
    plain_corpus = cs.Corpus.from_texts(topics)
    with pytest.raises(cs.UsageError, match="counted by window"):
        compose.observe(plain_corpus, cs.Space(["a"], [[1]]), ["a a"])
    with pytest.raises(cs.UsageError, match="lemmas"):
        compose.observe(plain_corpus, cs.count(parsed, min_count=1).ppmi(), ["old dog"])


def test_observe_requires_kind_in_dependency_space(parsed):
    with pytest.raises(cs.UsageError, match="kind"):
        compose.observe(parsed, cs.count(parsed, cs.Dependency(), min_count=1).ppmi(), ["old dog"])


def test_observe_rejects_swapped_arguments(topic_space):
    with pytest.raises(cs.UsageError, match="order of the arguments"):
        compose.observe(topic_space, "parsed.conllu", kind="adjective_noun")
