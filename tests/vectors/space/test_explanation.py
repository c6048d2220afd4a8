import json

import compsem as cs
import numpy as np
import pytest

TEXT = "They write a Book, slowly.\nWe write a poem\nread the book\nread the poem\nbind the book\nhens lay eggs\n"


@pytest.fixture
def space(write_file):
    return cs.count(cs.Corpus(write_file("t.txt", TEXT), stop_words=["a", "the"]), cs.Window(1), min_count=1).ppmi()


def test_contexts_and_neighbors_give_first_and_second_order_association(space):
    assert {context for context, _ in space.contexts("poem")} == {"write", "read"}
    assert space.contexts("poem", 1) == [("read", pytest.approx(np.log2(1 * 20 / (2 * 2))))]
    assert "book" in dict(space.neighbors("poem", 3))


def test_explain_shares_decompose_cosine(space, tmp_path):
    result = cs.explain(space, "Book", "poem", corpus=tmp_path / "t.txt")
    assert [shared.context for shared in result.contexts] == ["read", "write"]
    assert result.estimated is False
    norms = np.linalg.norm(space[["book", "poem"]], axis=1).prod()
    assert [shared.share * result.cosine for shared in result.contexts] == pytest.approx(
        [np.prod(shared.weights) / norms for shared in result.contexts]
    )
    assert result.contexts[1].lines == [(0, "They write a", "Book,", "slowly."), (1, "We write a", "poem", "")]
    assert cs.explain(space, "book", "eggs").contexts == []


def test_full_rank_svd_reconstructs_context_weights(topic_counts):
    sparse = topic_counts.ppmi()
    np.testing.assert_allclose(sparse.svd(322).get_context_weights("t1w1"), sparse["t1w1"], atol=1e-3)


def test_explain_quotes_lines_from_shared_documents(write_file):
    corpus = cs.Corpus(
        write_file("t.txt", "tide moon\n\nreef\nand tide\n\nmoon\nover the tide\n\nreef"), documents="paragraph"
    )
    result = cs.explain(cs.build(corpus, method="tfidf", min_count=1), "moon", "tide", corpus=corpus.text_source.paths)
    assert [[line.document for line in shared.lines] for shared in result.contexts] == [[0, 0], [2, 2]]


def test_explain_rejects_imported_vectors(cases):
    with pytest.raises(cs.UsageError, match="without their contexts"):
        cs.explain(cs.read_vectors(cases / "similarity_vectors.txt"), "cup", "mug")


def test_explain_command_prints_contexts(space, run_cli, tmp_path):
    space.save(tmp_path / "s")
    assert (
        "They write a [Book,] slowly." in run_cli("explain", "s", "book", "poem", "--corpus", "t.txt", "t.txt").stdout
    )
    assert json.loads(run_cli("explain", "s", "book", "poem", "--json").stdout)["contexts"][0]["context"] == "read"
    assert run_cli("explain", "s", "poem").stdout.splitlines()[1].startswith("read\t2.3219\t")
