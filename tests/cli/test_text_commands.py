import json

import compsem as cs
import numpy as np
import pytest
from support.in_process_cli import invoke_cli, run_in_process


@pytest.fixture(autouse=True)
def files(topic_space, write_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    topic_space.save("topics.space")
    write_file("talks.csv", "party,text\nRed,t1w1 t1w2\nGreen,t2w1 zebra\nBlue,\n")


def invoke_json(command):
    return json.loads(invoke_cli(*command.split(), "--json"))


@pytest.mark.parametrize("output", ["out.npy", "out.csv", "out.csv.gz", "out.parquet"])
def test_embed_reports_counts_and_replaces_its_own_output(output):
    for _ in range(2):
        result = invoke_json(f"embed topics.space talks.csv --text-column text -o {output}")
    assert result["skipped_tokens"] == 1
    assert result["unknown_text_indices"] == [2]


def test_search_saves_an_index_that_gives_the_same_hits():
    hits = invoke_json("search topics.space t2w5 --corpus talks.csv --text-column text -o talks.index")
    assert hits[0]["text"] == "t2w1 zebra"
    assert hits[0]["metadata"] == {"party": "Green"}
    assert invoke_json("search talks.index t2w5") == hits
    assert "\t1\tparty=Green\tt2w1 zebra\n" in invoke_cli("search", "talks.index", "t2w5")
    assert invoke_json("info talks.index")["passages"] == 3


def test_search_in_a_document_space_quotes_the_corpus():
    invoke_json("build talks.csv --text-column text --method tfidf --min-count 1 -o talks.space")
    (hit,) = invoke_json("search talks.space zebra -k 1 --corpus talks.csv --text-column text")
    assert hit["metadata"] == {"party": "Green"}


@pytest.mark.parametrize(
    ("arguments", "message", "code"),
    [
        ("", "--corpus", 1),
        ("-o out.index", "apply to --corpus", 2),
        ("--corpus talks.csv --text-column text --metric euclidean", "only to", 2),
    ],
)
def test_search_rejects_options_without_effect(arguments, message, code):
    assert message in run_in_process(*f"search topics.space t1w1 {arguments}".split(), code=code).stderr


def test_neighbors_combines_words(topic_space):
    result = invoke_json("neighbors topics.space t1w1 --positive t2w2 --negative t1w2")
    expected = topic_space.neighbors(positive=["t1w1", "t2w2"], negative=["t1w2"])
    assert [(row["word"], row["cosine"]) for row in result["t1w1 + t2w2 - t1w2"]] == expected


def test_subwords_option_lets_neighbors_infer_words(corpus_file, topic_space):
    invoke_json(f"build {corpus_file} --dim 16 --subwords -o built.space")
    invoke_json("export topics.space --subwords -o exported.space")
    np.testing.assert_array_equal(cs.load("exported.space").vectors, topic_space.fit_subwords().vectors)
    assert invoke_json("neighbors built.space t3w99 --infer")["t3w99"][0]["word"].startswith("t3")
