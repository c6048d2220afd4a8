import fnmatch

import compsem as cs
import numpy as np
import pytest
from compsem import _core
from compsem.analysis import targets
from compsem.runtime.execution import ExecutionContext
from hypothesis import given
from hypothesis import strategies as st

WORDS = st.sampled_from(["ab", "abc", "b", "cb"])
QUERY_TOKENS = st.sampled_from(["ab", "b", "a*", "*b", "?b", "absent"])


def match_query(texts, query, tokenizer=None):
    tokenizer = tokenizer or cs.Tokenizer()
    encoder = _core.Encoder(tokenizer, 1, max_tokens=10_000, record_lengths=True)
    encoder.encode_texts(ExecutionContext(1), texts)
    _, tokens, _ = encoder.drain_tokens(0)
    lexicon, *_ = encoder.finish()
    (matches,) = targets.find_matches(targets.resolve_targets([query], lexicon, tokenizer), tokens, len(lexicon))
    return lexicon, tokens, matches


@given(st.lists(st.lists(WORDS, max_size=7), max_size=5), st.lists(QUERY_TOKENS, min_size=1, max_size=3))
def test_find_matches_equals_plain_search_within_documents(documents, query_tokens):
    expected = []
    for words in documents:
        for start in range(len(words) - len(query_tokens) + 1):
            stop = start + len(query_tokens)
            if all(map(fnmatch.fnmatchcase, words[start:stop], query_tokens)):
                expected.append((words[max(start - 2, 0) : start], words[start:stop], words[stop : stop + 2]))
    lexicon, tokens, matches = match_query(list(map(" ".join, documents)), " ".join(query_tokens))
    usages = targets.spell_usages(lexicon, tokens, matches, window=2)
    assert [tuple(part.split() for part in usage) for usage in usages] == expected


def test_resolve_targets_normalizes_patterns_and_retains_stop_words():
    texts = ["Freedom of Speech, freedom speech, FREEDOMS of speech"]
    lexicon, tokens, matches = match_query(texts, "FREEDOM* of Speech", cs.Tokenizer(stop_words=["of"]))
    assert targets.count_matched_forms(lexicon, tokens, matches) == {"freedom of speech": 1, "freedoms of speech": 1}


def test_find_matches_includes_joined_phrase():
    _, _, matches = match_query(["on human_rights and human rights"], "human right*")
    np.testing.assert_array_equal(matches, [[1, 3], [2, 5]])


def test_resolve_targets_rejects_dropped_number_unless_it_is_in_listed_phrase():
    tokenizer = cs.Tokenizer(numbers="drop", phrases=["article 5"])
    _, _, matches = match_query(["Article 4 and Article 5"], "article 5", tokenizer)
    assert matches.starts.tolist() == [3]
    with pytest.raises(cs.UsageError, match="contains a number"):
        match_query(["Article 4"], "article 4", tokenizer)


@pytest.mark.parametrize("query", ["", "...", 7])
def test_resolve_targets_rejects_query_without_words(query):
    with pytest.raises(cs.UsageError, match="target"):
        match_query(["some text"], query)
