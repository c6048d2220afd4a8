from collections import Counter

import compsem as cs
import conllu
import pytest
from compsem.vectors.cooccurrence import counting, out_of_core
from hypothesis import assume, given
from hypothesis import strategies as st
from support import reference

# The example of Levy and Goldberg (2014), in Universal Dependencies and in the Stanford scheme.
UD = "Australian/2/amod scientist/3/nsubj discovers/0/root star/3/obj with/6/case telescope/3/obl ./3/punct"
STANFORD = "Australian/2/amod scientist/3/nsubj discovers/0/root star/3/obj with/3/prep telescope/5/pobj ./3/punct"


def format_sentence(sentence):
    lines = []
    for number, word in enumerate(sentence.split(), 1):
        form, head, relation = word.split("/")
        lines.append(f"{number}\t{form}\t_\t_\t_\t_\t{head}\t{relation}\t_\t_\n")
    return "".join(lines) + "\n"


def get_cells(counts):
    matrix = counts.matrix.tocoo()
    cells = zip(matrix.row, matrix.col, matrix.data, strict=True)
    return {(counts.rows[row], counts.columns[column]): count for row, column, count in cells}


def test_read_conllu_handles_multiword_tokens_and_empty_nodes(cases, tmp_path):
    path = cases / "deps_mwt_empty.conllu"
    (document,) = cs.read_conllu(path)
    first, _, third = document.sentences
    assert [len(sentence) for sentence in document.sentences] == [5, 6, 4]
    assert sum(word.head is not None for word in document.words) == 12
    assert [word.text for word in third][1:3] == ["#", "20 000"]
    assert first[first[3].head].text == "Salimos"
    assert first.text == "Salimos del puerto."
    assert [document.text[word.start : word.end] for word in first] == ["Salimos", "del", "del", "puerto", "."]
    cs.write_conllu(document, tmp_path / "again.conllu")
    assert (tmp_path / "again.conllu").read_text().partition("\n")[2].strip() == path.read_text().strip()
    vocab = cs.Corpus(path).vocabulary(1)
    assert vocab.frequency("make") == 1
    assert vocab.frequency("20 000") == 1
    assert "#" in vocab
    assert "del" not in vocab
    counts = cs.count(path, cs.Dependency(inverse=False, collapse=False), min_count=1)
    assert counts.total == 11  # without the full stop


def test_read_conllu_reports_cycles_and_invalid_heads(cases, caplog):
    path = cases / "deps_cycle.conllu"
    for read in (cs.read_conllu, lambda path: cs.count(path, cs.Dependency(), min_count=1)):
        with pytest.raises(cs.DataError, match=r'deps_cycle.conllu.*"loop" that starts on line 6.*words 1 and 2'):
            read(path)
    (document,) = cs.read_conllu(path, on_error="skip")
    assert document.text == "Bells ring"
    assert '"loop"' in caplog.text
    assert 'line 14: in the sentence "far"' in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (format_sentence(UD).rstrip() + "\n" + format_sentence(UD), "line 8.*blank line"),
        ("1\tword\tword\n", "line 1.*3 columns"),
        (format_sentence("a/0/root b/x/dep"), "line 2.*head x"),
        (format_sentence("a/1/root"), "words 1 form a cycle"),
        (format_sentence("a/_/_ b/_/_"), "no heads"),
    ],
)
def test_count_rejects_malformed_sentence(write_file, text, message):
    with pytest.raises(cs.DataError, match=message):
        cs.count(write_file("bad.conllu", text), cs.Dependency(), min_count=1)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n\n", "\n \t\n\n").rstrip().encode(),
        lambda text: text.replace("\t", "  ").encode(),
        lambda text: ("# a title\n\n" + text.replace("_\n", "_\t\n")).encode(),
    ],
)
def test_read_conllu_accepts_file_variants(write_file, save):
    clean = write_file("clean.conllu", format_sentence(UD) * 2)
    saved = write_file("saved.conllu", save(format_sentence(UD) * 2))
    assert cs.read_conllu(saved)[0].words == cs.read_conllu(clean)[0].words
    reference.assert_same_counts(*(cs.count(path, "dependency", min_count=1) for path in (saved, clean)))


@pytest.mark.parametrize("sentence", [UD, STANFORD])
def test_dependency_contexts_match_levy_and_goldberg(write_file, sentence):
    assert set(
        get_cells(cs.count(write_file("s.conllu", format_sentence(sentence)), cs.Dependency(), min_count=1))
    ) == {
        ("australian", "scientist/amod-1"),
        ("scientist", "australian/amod"),
        ("scientist", "discovers/nsubj-1"),
        ("discovers", "scientist/nsubj"),
        ("discovers", "star/obj"),
        ("discovers", "telescope/prep_with"),
        ("star", "discovers/obj-1"),
        ("telescope", "discovers/prep_with-1"),
    }


def test_dependency_collapses_multiword_preposition(write_file):
    path = write_file("s.conllu", format_sentence("left/0/root Because/4/case of/2/fixed rain/1/obl"))
    assert get_cells(cs.count(path, cs.Dependency(inverse=False), min_count=1)) == {("left", "rain/prep_because_of"): 1}


@st.composite
def generate_trees(draw):
    order = draw(st.permutations(range(1, draw(st.integers(1, 8)) + 1)))
    heads = {word: draw(st.sampled_from(order[:rank] or [0])) for rank, word in enumerate(order)}
    return [
        (draw(st.sampled_from("abcD")), heads[word], draw(st.sampled_from(["obj", "amod"]))) for word in sorted(order)
    ]


@given(st.lists(generate_trees(), min_size=1, max_size=6), st.booleans(), st.integers(1, 3), st.integers(1, 2))
def test_dependency_counts_match_reference(write_file, sentences, inverse, min_count, context_min_count):
    pairs = Counter()
    for words in sentences:
        for form, head, relation in words:
            if not head:
                continue
            head_form, _, _ = words[head - 1]
            pairs[head_form.lower(), f"{form.lower()}/{relation}"] += 1
            if inverse:
                pairs[form.lower(), f"{head_form.lower()}/{relation}-1"] += 1
    vocabulary = reference.select_vocabulary([[form.lower() for form, _, _ in words] for words in sentences], min_count)
    contexts = reference.select_vocabulary([[context for _, context in pairs.elements()]], context_min_count)
    assume(vocabulary and contexts)
    descriptions = [" ".join(f"{form}/{head}/{relation}" for form, head, relation in words) for words in sentences]
    path = write_file("s.conllu", "".join(map(format_sentence, descriptions)))
    counts = cs.count(path, cs.Dependency(inverse, min_count=context_min_count), min_count=min_count)
    assert counts.rows.words == vocabulary
    assert counts.columns.words == contexts
    assert counts.summary.tokens == sum(map(len, sentences))
    assert get_cells(counts) == {
        (word, context): count for (word, context), count in pairs.items() if word in vocabulary and context in contexts
    }


def test_corpus_reads_lemmas_tags_and_document_units(cases, write_file):
    path = cases / "deps_mwt_empty.conllu"
    assert next(iter(cs.Corpus(path, lemmas=True))) == ["salir", "de", "el", "puerto"]
    counts = cs.count(cs.Corpus(path, lemmas=True, tags=True), cs.Window(1), min_count=1)
    assert counts["Bee/NOUN", "make/verb"] == 1
    assert counts["puerto/noun", "bee/noun"] == 0
    text = "".join(
        f"{mark}{format_sentence('a/0/root')}" for mark in ["# newdoc\n", "", "# newpar id = 2\n", "# newdoc id = b\n"]
    )
    units = {
        unit: [len(words) for words in cs.Corpus(write_file("u.conllu", text), documents=unit)]
        for unit in ("sentence", "paragraph", "document", "file")
    }
    assert units == {"sentence": [1, 1, 1, 1], "paragraph": [2, 1, 1], "document": [3, 1], "file": [4]}
    assert list(cs.Corpus(cs.read_conllu(path))) == list(cs.Corpus(path))


def test_corpus_rejects_parse_options_for_plain_text(cases):
    with pytest.raises(cs.UsageError, match="compsem parse"):
        cs.count(cases / "counts_gap.txt", cs.Dependency())
    with pytest.raises(cs.UsageError, match="compsem parse"):
        cs.Corpus(cases / "counts_gap.txt", lemmas=True)
    with pytest.raises(cs.DataError, match="alone"):
        cs.Corpus([cases / "counts_gap.txt", cases / "deps_cycle.conllu"])


def test_read_conllu_round_trips_gum(gum, write_file):
    documents = cs.read_conllu(gum)
    assert len(documents) == 237
    assert sum(len(document.words) for document in documents) == 233_926
    for document in documents:
        assert document.to_conllu().strip() == (gum / f"{document.name}.conllu").read_text().strip()
    for sentence, expected in zip(documents[0].sentences, conllu.parse(documents[0].to_conllu()), strict=True):
        assert sentence.text == expected.metadata["text"]
        assert [word.lemma for word in sentence] == [word["lemma"] for word in expected if isinstance(word["id"], int)]


@pytest.mark.parametrize("context", [cs.Dependency(), cs.ByDocument(), cs.SameDocument(), cs.Window(2)], ids=str)
@pytest.mark.parametrize("run_tokens", [30_000, 2**28])
def test_count_on_disk_matches_memory_for_every_context(gum, write_file, context, run_tokens, monkeypatch):
    joined = write_file("gum.conllu", "".join(path.read_text() for path in sorted(gum.iterdir())))
    options = {"context": context, "subsample": 1e-3}
    expected = cs.count(cs.Corpus(gum, documents="sentence"), **options, threads=1)
    monkeypatch.setattr(counting, "COUNTING_BYTES_PER_TOKEN", 10**12)
    monkeypatch.setattr(out_of_core, "_MAX_RUN_TOKENS", run_tokens)
    counts = cs.count(cs.Corpus(joined, documents="sentence"), **options, threads=3)
    reference.assert_same_counts(counts, expected)
    assert counts.summary.subsampled == expected.summary.subsampled > 0


def test_read_conllu_warns_of_empty_file(write_file, caplog):
    assert cs.read_conllu(write_file("empty.conllu", "")) == []
    assert "empty.conllu contains no CoNLL-U sentences" in caplog.text
