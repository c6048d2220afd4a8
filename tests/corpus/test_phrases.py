from collections import Counter

import compsem as cs
import numpy as np
import pytest
from compsem.corpus.concordance import ConcordanceQuery, find_concordances
from hypothesis import given, settings
from hypothesis import strategies as st
from support import reference

BLOCK_BYTES = 1 << 20
WORDS = st.sampled_from(["a", "b", "c", "d"])
PHRASES = st.lists(st.lists(WORDS, min_size=2, max_size=5), max_size=6)
TEXTS = [
    "We defend Human Rights and human dignity.",
    "The human\nrights law protects dignity.",
    "The law protects property rights.",
] * 3


@pytest.fixture(scope="module")
def corpus():
    return cs.Corpus.from_texts(TEXTS, phrases=["human rights"])


@pytest.fixture(scope="module")
def space(corpus):
    return cs.count(corpus, min_count=1).ppmi()


@given(st.lists(st.lists(WORDS, max_size=20), min_size=1, max_size=5), PHRASES)
def test_phrases_match_reference(documents, phrases):
    expected = [reference.join_phrases(document, phrases) for document in documents]
    texts = list(map(" ".join, documents))
    entries = list(map(" ".join, phrases))
    assert list(cs.Corpus.from_texts(texts, phrases=entries)) == expected
    assert list(cs.Corpus.from_texts(documents, phrases=entries)) == expected
    assert [cs.tokenize(text, phrases=entries) for text in texts] == expected


@settings(max_examples=30)
@given(
    st.lists(
        st.lists(WORDS | st.sampled_from(["#a", "https://a.org/b-c", "a-b", "&lt;", "服务态度", "½"]), max_size=8),
        min_size=3,
        max_size=3,
    ),
    PHRASES,
    st.integers(0, 40),
    st.integers(1, 3),
)
def test_phrases_and_tokens_cross_block_boundaries(tmp_path_factory, pieces, phrases, shift, threads):
    # Each piece after the first starts near the end of a block.
    text = "".join(" ".join(piece).ljust(BLOCK_BYTES - shift) for piece in pieces) + "end"
    words = [word for piece in pieces for chunk in piece for word in cs.tokenize(chunk)]
    expected = reference.join_phrases([*words, "end"], phrases)
    path = tmp_path_factory.getbasetemp() / "blocks.txt"
    path.write_text(text, encoding="utf-8")
    entries = list(map(" ".join, phrases))
    for corpus in (cs.Corpus(path, phrases=entries), cs.Corpus.from_texts([text], phrases=entries)):
        assert list(corpus) == [expected]
        vocab = corpus.vocabulary(1, threads=threads)
        assert dict(zip(vocab, vocab.frequencies, strict=True)) == Counter(expected)


def test_phrases_leave_no_unused_word_in_summary():
    counts = cs.count(cs.Corpus.from_texts(["in Hong Kong"], phrases=["hong kong", "new york"]), min_count=1)
    assert counts.summary.types == 2
    assert counts.summary.tokens == 2


def test_phrases_are_joined_before_stop_words_are_dropped():
    assert cs.tokenize("The Bill of Rights of 1689", phrases=["bill_of_rights"], stop_words="english") == [
        "bill_of_rights",
        "1689",
    ]


@pytest.mark.parametrize("query", ["human rights", "Human  Rights", "human-rights", "human_rights"])
def test_space_finds_phrase(space, query):
    assert space.vocab[space.vocab.index(query)] == "human_rights"


def test_composition_treats_phrase_as_one_word(corpus):
    space = cs.count(corpus, min_count=1).ppmi().svd(4)
    model = cs.compose.Additive(space)
    np.testing.assert_array_equal(model.compose("human rights law"), model.compose(["human_rights", "law"]))


def test_document_space_joins_phrases_of_queries(corpus):
    space = cs.count(corpus, cs.ByDocument(), min_count=1).tfidf()
    assert np.flatnonzero(space.fold_in("human rights")).tolist() == [space.vocab.index("human_rights")]


def test_concordance_shows_whole_phrase(corpus):
    query = ConcordanceQuery("human_rights")
    lines = find_concordances(corpus, [query], 2)[query]
    assert lines == [
        (0, "We defend", "Human Rights", "and human dignity."),
        (1, "The", "human rights", "law protects dignity."),
    ]


def test_concordance_finds_dotted_capital_i():
    query = ConcordanceQuery("ince")
    assert find_concordances(cs.Corpus.from_texts(["İnce ip"]), [query], 1)[query] == [(0, "", "İnce", "ip")]


def test_phrases_apply_to_parsed_text_except_dependency_contexts(tmp_path):
    path = tmp_path / "parsed.conllu"
    path.write_text("1\tHuman\t_\tADJ\t_\t_\t2\tamod\t_\t_\n2\trights\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n")
    corpus = cs.Corpus(path, phrases=["human rights"])
    assert corpus.vocabulary(1).index("Human Rights") == 0
    with pytest.raises(cs.UsageError, match="cannot be one token"):
        cs.count(corpus, cs.Dependency(), min_count=1)
