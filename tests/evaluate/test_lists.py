"""A test set gives the same score as a list and as a file."""

import itertools

import compsem as cs
import pandas as pd
import pytest
from compsem.discourse.coreference.annotations import read_annotated

WORDS = [f"t{topic}w{word}" for topic in range(6) for word in range(3)]
PAIRS = [(first, second, index % 5) for index, (first, second) in enumerate(itertools.pairwise(WORDS))]
PHRASES = [f"{first} {second}" for first, second, _ in PAIRS]


@pytest.fixture
def write_rows(write_file):
    return lambda rows: write_file("rows.tsv", "".join("\t".join(map(str, row)) + "\n" for row in rows))


@pytest.mark.parametrize("convert", [list, iter, pd.DataFrame, lambda rows: {row[:2]: row[2] for row in rows}])
def test_similarity_takes_list_frame_or_dictionary(topic_space, write_rows, convert):
    assert cs.evaluate.similarity(topic_space, convert(PAIRS)) == cs.evaluate.similarity(topic_space, write_rows(PAIRS))


def test_similarity_infers_unknown_words_on_request(topic_space):
    pairs = [*PAIRS, ("t1w1x", "t1w2", 4)]
    space = topic_space.fit_subwords()
    assert cs.evaluate.similarity(space, pairs).scored == len(PAIRS)
    assert cs.evaluate.similarity(space, pairs, infer=True).scored == len(pairs)


def test_analogies_takes_list(topic_space, write_rows):
    questions = list(itertools.batched(WORDS[:16], 4))
    assert cs.evaluate.analogies(topic_space, questions) == cs.evaluate.analogies(topic_space, write_rows(questions))
    assert list(cs.evaluate.analogies(topic_space, [(*questions[0], "capitals")]).sections) == ["capitals"]


def test_phrases_takes_list(topic_space, write_rows):
    rows = [(first, second, index % 4) for index, (first, second) in enumerate(itertools.pairwise(PHRASES))]
    assert cs.evaluate.phrases(topic_space, rows) == cs.evaluate.phrases(topic_space, write_rows(rows))


def test_compositionality_takes_list(topic_space, topics, write_rows):
    corpus = cs.Corpus.from_texts(topics)
    rows = [(f"t{topic}w0 t{topic}w1", topic) for topic in range(6)]
    expected = cs.evaluate.compositionality(topic_space, write_rows(rows), corpus)
    assert cs.evaluate.compositionality(topic_space, rows, corpus) == expected


def test_metaphors_takes_list(topic_space, write_rows):
    rows = [(phrase, index % 2) for index, phrase in enumerate(PHRASES * 2)]
    assert cs.evaluate.metaphors(topic_space, rows) == cs.evaluate.metaphors(topic_space, write_rows(rows))


def test_semantic_change_takes_list(topic_space):
    def list_usages(topic):
        return [(f"bank t{topic}w{word} t{topic}w{word + 1}", 0, 4) for word in range(3)]

    items = [("stable", 0.1, list_usages(0), list_usages(0)), ("changed", 0.9, list_usages(1), list_usages(2))]
    assert cs.evaluate.semantic_change(items, topic_space).spearman == pytest.approx(1)


def test_score_chains_takes_lists_and_dictionaries(cases):
    paths = [cases / "chains_key.conll", cases / "chains_response.conll"]
    key, response = ({document.name: document.chains for document in read_annotated(path)} for path in paths)
    assert cs.evaluate.score_chains(key, response) == cs.evaluate.score_chains(*paths)
    assert cs.evaluate.score_chains([[[0, 1], [3, 4]]], [[(0, 1), (3, 4)]])["conll"].f1 == 1
    assert cs.evaluate.score_chains([["a", "b"]], [])["conll"].f1 == 0


def test_resolver_takes_list(cases, english):
    path = cases / "reported/chains_word_in_column_2.conll"
    items = [("Mary sold her boat.", [[(0, 4), (10, 13)]])]
    assert cs.evaluate.resolver(items, threads=1)["conll_f1"] == cs.evaluate.resolver(path, threads=1)["conll_f1"] == 1


def test_relations_takes_trees(cases, english):
    path = cases / "reported/rst_unattached_paragraphs.rs3"
    scores = cs.evaluate.relations([cs.discourse.read_rst(path)], threads=1)
    assert scores == pytest.approx(cs.evaluate.relations(path, threads=1), nan_ok=True)


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([], "The list is empty"),
        (["ratings.txt"], r"Item 0 .* expected \(word, word, rating\)"),
        ([PAIRS[0], ("a", "b", float("nan"))], "Item 1 .* finite number"),
        ([("a", None, 1)], "Item 0 .* expected a string"),
        ([("a", "b", 1)], "The list: the space covers 0 of the 1 pairs"),
    ],
)
def test_similarity_reports_malformed_list(topic_space, items, message):
    with pytest.raises(cs.DataError, match=message):
        cs.evaluate.similarity(topic_space, items)
