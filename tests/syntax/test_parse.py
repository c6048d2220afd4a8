import json
import sys

import compsem as cs
import pytest
import spacy
from compsem.syntax import chunking, spacy_adapter
from compsem.syntax.universal import convert_to_universal
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.usefixtures("english")

FRAGMENTS = ["The", "café", "cafe\u0301", "don't", "😀", ".", "字", "#", "_", "|", "\\"]
SPACES = [" ", "  ", "\t", "\n", "\r\n", "\n\n", "\xa0", "\u2028"]


def parse_arcs(text):
    return {
        (sentence[word.head].text, word.relation, word.text)
        for sentence in cs.parse(text).sentences
        for word in sentence
        if word.head is not None
    }


@settings(max_examples=60)
@given(st.lists(st.sampled_from(FRAGMENTS + SPACES), max_size=30).map("".join))
def test_parse_offsets_are_exact_and_round_trip(tmp_path, text):
    document = cs.parse(text)
    assert document.text == text
    assert [text[word.start : word.end] for word in document.words] == [word.text for word in document.words]
    assert "".join(word.text for word in document.words) == "".join(text.split())
    cs.write_conllu([document, document], tmp_path / "d.conllu.gz")
    assert cs.read_conllu(tmp_path / "d.conllu.gz") == ([document, document] if document.words else [])


def test_parse_follows_universal_dependencies():
    assert parse_arcs("The scientist saw a star with a telescope.") >= {
        ("saw", "obj", "star"),
        ("telescope", "case", "with"),
    }
    assert parse_arcs("The roof of the house is red.") >= {
        ("red", "cop", "is"),
        ("red", "nsubj", "roof"),
        ("roof", "nmod", "house"),
    }
    assert parse_arcs("She bought apples, pears and plums.") >= {
        ("apples", "conj", "pears"),
        ("apples", "conj", "plums"),
        ("plums", "cc", "and"),
    }
    assert parse_arcs("He was seen by a guard.") >= {("seen", "nsubj:pass", "He"), ("seen", "obl:agent", "guard")}
    assert parse_arcs("There is a problem.") >= {("is", "nsubj", "problem")}


@settings(max_examples=500)
@given(st.data(), st.integers(1, 9))
def test_convert_to_universal_preserves_tree(data, size):
    def draw_column(*values):
        return data.draw(st.lists(st.sampled_from(values), min_size=size, max_size=size))

    order = data.draw(st.permutations(range(size)))
    heads = [0] * size
    relations = draw_column("prep", "pobj", "pcomp", "conj", "cc", "attr", "expl", "dobj")
    for rank, word in enumerate(order):
        heads[word] = data.draw(st.sampled_from(order[:rank] or [word]))
    relations[order[0]] = "ROOT"
    convert_to_universal(
        heads, relations, draw_column("NOUN", "VERB"), draw_column("TO", "NN"), draw_column("be", "go")
    )
    (root,) = (word for word, head in enumerate(heads) if head == word)
    ancestors = list(range(size))
    for _ in range(size):
        ancestors = [heads[word] for word in ancestors]
    assert set(ancestors) == {root}
    assert relations[root] == "root"


def test_converted_parses_agree_with_gum(gum):
    gold = [sentence for document in cs.read_conllu(sorted(gum.iterdir())[::20]) for sentence in document.sentences]
    nlp = spacy.load("en_core_web_sm")
    nlp.tokenizer = lambda text: spacy.tokens.Doc(
        nlp.vocab, text.split(" "), sent_starts=[True] + [False] * text.count(" ")
    )
    parsed = cs.parse([" ".join(word.text for word in sentence) for sentence in gold], model=nlp, processes=1)
    pairs = [
        (expected, actual)
        for sentence, document in zip(gold, parsed, strict=True)
        for expected, actual in zip(sentence, document.words, strict=True)
        if expected.pos != "PUNCT"
    ]
    attached = [(expected, actual) for expected, actual in pairs if expected.head == actual.head]
    labeled_count = sum(
        expected.relation.split(":")[0] == actual.relation.split(":")[0] for expected, actual in attached
    )
    assert len(attached) / len(pairs) > 0.83
    assert labeled_count / len(pairs) > 0.78


def test_parse_ends_sentence_only_at_blank_line():
    wrapped = cs.parse("A title\n\nThe old man\nsold the\r\nboat.")
    assert [sentence.text for sentence in wrapped.sentences] == ["A title", "The old man\nsold the\r\nboat."]


def test_parse_is_independent_of_process_count(monkeypatch):
    monkeypatch.setattr(chunking, "MAX_CHUNK_LENGTH", 300)
    monkeypatch.setattr(chunking, "BATCH_LENGTH", 500)
    texts = ["The dog chased the cat. " * 200, "", "x" * 1000, "Birds sing."]
    documents = cs.parse(texts, processes=2)
    assert documents == cs.parse(iter(texts), processes=1)
    assert [sentence.text for sentence in documents[0].sentences] == ["The dog chased the cat."] * 200
    assert [document.text for document in documents] == texts


def test_parse_adds_entities_on_request():
    text = "Charles Darwin lived in London."
    assert [word.misc for word in cs.parse(text, entities=True).words][:2] == ["NE=B-PERSON", "NE=I-PERSON"]
    assert "NE=" not in cs.parse(text).to_conllu()


def test_parse_names_missing_dependency(monkeypatch):
    with pytest.raises(cs.MissingExtraError, match="python -m spacy download xx_absent"):
        cs.parse("Text", model="xx_absent")
    with pytest.raises(cs.DataError, match="no dependency parser"):
        cs.parse("Text", model=spacy.blank("en"))
    spacy_adapter._load_pipeline.cache_clear()
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(ImportError, match=r'pip install "compsem\[text\] @ file://'):
        cs.parse("Text")


def test_parse_command_feeds_dependency_vectors(run_cli, write_file, tmp_path):
    write_file(
        "t.csv", "id,text\n" + "1,The dogs chased a cat.\n2,The wolves chased a sheep.\n3,Cats drink milk.\n" * 3
    )
    totals = json.loads(run_cli("parse", "t.csv", "--text-column", "text", "-o", "p.conllu", "--json").stdout)
    assert totals["documents"] == 9
    assert totals["sentences"] == 9
    assert totals["words"] == 48
    assert cs.read_conllu(tmp_path / "p.conllu") == cs.parse(cs.Corpus(tmp_path / "t.csv", text_column="text"))
    options = ["--context", "dependency", "--lemmas", "--min-count", "1", "--method", "ppmi"]
    run_cli("build", "-", "-o", "s", *options, input=(tmp_path / "p.conllu").read_text())
    assert run_cli("neighbors", "s", "dog", "-k", "1").stdout.startswith("wolf")
    shared = json.loads(run_cli("explain", "s", "dog", "wolf", "--corpus", "p.conllu", "--json").stdout)["contexts"]
    assert {entry["context"]: [line["word"] for line in entry["lines"]] for entry in shared} == {
        "chase/nsubj-1": ["dog", "wolf"],
        "the/det": ["dog", "wolf"],
    }
