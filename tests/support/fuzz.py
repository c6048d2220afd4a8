"""Fuzz targets for every reader. The only permitted failure on damaged input is a `CompsemError`.

`test_fuzz.py` runs a few seeded mutations. For a long search, with atheris installed:

    PYTHONPATH=tests python -m support.fuzz READER|all -max_total_time=600
"""

import bz2
import contextlib
import functools
import gzip
import io
import logging
import lzma
import random
import sys
import tarfile
import tempfile
from collections import namedtuple
from pathlib import Path

if __name__ == "__main__":
    import atheris

    atheris.instrument_imports(include=["compsem"]).__enter__()

import compsem as cs
import numpy as np
from compsem.storage import serialization

from support.mutation import mutate_bytes, mutate_saved_file

CASES = Path(__file__).parents[1] / "cases"


def read_cases(*names):
    return [(CASES / name).read_bytes() for name in names]


def read_reported(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted((CASES / "reported").glob(pattern))]


@functools.cache
def _make_space():
    words = "a b c cat dog car tiger old red the love sex book paper".split()  # noqa: SIM905
    return cs.Space(words, np.random.default_rng(0).random((len(words), 4)))


@contextlib.contextmanager
def _forbid_rejection():
    """Fail if an operation on input that was accepted raises a `CompsemError`."""
    try:
        yield
    except cs.CompsemError as error:
        raise AssertionError(error) from error


def check_text(path):
    corpus = cs.Corpus(path, format="text", on_error="skip")
    documents = list(corpus)
    assert documents == list(map(cs.tokenize, corpus.texts()))
    assert cs.count(corpus, min_count=1, threads=1).summary.tokens == sum(map(len, documents))
    assert list(cs.Corpus(path, format="text")) == documents  # raises if anything was skipped


def check_usages(path):
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "graded.txt").write_text("cat\t1\ndog\t0\n")
        Path(directory, "cat.csv").write_bytes(Path(path).read_bytes())
        Path(directory, "dog.csv").write_text("context\tindexes_target_token\tgrouping\na dog\t2:5\t1\na dog\t2:5\t2\n")
        cs.evaluate.semantic_change(directory, _make_space())


def check_table(path):
    corpus = cs.Corpus(path, text_column="text", on_error="skip")
    documents = list(corpus)
    for column, cells in corpus.metadata.items():
        assert len(cells) == len(documents)
        assert sorted(document for group in corpus.groups(column).values() for document in group) == sorted(documents)
    assert list(cs.Corpus(path, text_column="text")) == documents  # raises if anything was skipped


def check_markup(path):
    corpus = cs.Corpus(path, on_error="skip")
    assert list(corpus) == list(map(cs.tokenize, corpus.texts()))
    records = cs.Corpus(path, record_element="sp", on_error="skip")
    documents = list(records)
    for cells in records.metadata.values():
        assert len(cells) == len(documents)
    assert list(records.select([len(documents) - 1])) == documents[-1:]
    assert list(cs.Corpus(path, record_element="sp")) == documents  # raises if anything was skipped


def check_archive(path):
    with contextlib.suppress(cs.CompsemError):
        cs.read_vectors(path, threads=1)
    list(cs.Corpus(path))


def _make_markup_samples():
    entities = b'<!DOCTYPE a [<!ENTITY e "x&#65;">]><a n="1"><sp who="&e;">a &e; <![CDATA[b]]><lb break="no"/></sp></a>'
    return [*read_cases("reported/corpus_markup.xml"), entities]


def _make_archive_samples():
    content = b"2 2\noak 1 0\nelm 0 1\n"
    member = tarfile.TarInfo("vectors.txt")
    member.size = len(content)
    tar_content = member.tobuf() + content.ljust(3 * tarfile.BLOCKSIZE, b"\0")
    compressed = [bz2.compress(content), lzma.compress(content), gzip.compress(tar_content, mtime=0)]
    return [*read_cases("reported/vectors_archive.zip"), tar_content, *compressed]


def check_conllu(path):
    documents = cs.read_conllu(path)
    with _forbid_rejection():
        copy_path = path.with_name("copy.conllu")
        cs.write_conllu(documents, copy_path)
        assert [document.words for document in cs.read_conllu(copy_path)] == [document.words for document in documents]
    cs.count(path, cs.Dependency(), min_count=1, threads=1)
    for document in documents:
        cs.batch_trees([cs.Tree.from_sentences(document).binarized()])
        cs.discourse.resolve(document).rewrite(0)
        cs.discourse.relations(document).summary()


def check_vectors(path):
    space = cs.read_vectors(path, threads=1)
    assert np.isfinite(space.vectors).all()
    space.neighbors(space.words[0])


def check_trees(path, labelled_values=(True, False)):
    for labelled in labelled_values:
        for tree in cs.read_trees(path, labelled=labelled, on_error="skip"):
            with _forbid_rejection():
                assert cs.Tree.from_brackets(str(tree), labelled=True).words == tree.words
                assert cs.Tree.from_transitions(tree.words, tree.transitions).size == tree.binarized().size
                cs.batch_trees([tree, tree.collapsed()])


def check_chains(path):
    scores = cs.evaluate.score_chains(path, path)
    assert scores["mentions"].f1 in (0, 1)
    if b"Entity=" in path.read_bytes():
        for match in ("head", "partial"):
            assert cs.evaluate.score_chains(path, path, match=match)["mentions"] == scores["mentions"]


def check_pronoun_annotations(path):
    from compsem.discourse.coreference.annotations import read_annotated

    read_annotated(path)


def check_rst(path):
    tree = cs.discourse.read_rst(path)
    with _forbid_rejection():
        for copy_path in (path.with_name(f"copy.{suffix}") for suffix in ("rs4", "dis", "rsd")):
            cs.discourse.write_rst(tree, copy_path)
            assert [node[:3] for node in cs.discourse.read_rst(copy_path).nodes] == [node[:3] for node in tree.nodes]
        tree.to_json()
        tree.summary()
        tree.to_html()
        tree.to_tree()


def _make_rst_samples(suffix):
    from compsem.discourse.rst.elements import Cue, Node, Unit
    from compsem.discourse.rst.writing import iter_rst_lines

    units = [Unit(3 * index, 3 * index + 2, word) for index, word in enumerate(["we", "go", "if", "so"])]
    nodes = [
        Node(0, 1, 2, "NN", "joint-list"),
        Node(2, 3, 4, "SN", "causal-cause"),
        Node(0, 2, 4, "NS", "purpose-goal"),
    ]
    tree = cs.discourse.RhetoricalTree("we go if so", units, nodes, [Cue(6, 8, "if", {"causal-cause": 1})])
    return ["".join(iter_rst_lines(tree, suffix)).encode()]


def _make_binary_vectors():
    rows = (word + b" " + np.array(row, "<f4").tobytes() for word, row in {b"cat": [1, 2], b"dog": [3, 4]}.items())
    return b"2 2\n" + b"\n".join(rows)


def _make_workbook():
    import openpyxl

    book = openpyxl.Workbook()
    file = io.BytesIO()
    for row in [("id", "text"), (1, "a cat"), (2, "a dog")]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def check_saved_file(path):
    """Load the version-1 file that the input names. Any other input seeds a mutated file with a valid checksum."""
    content = path.read_bytes()
    rng = random.Random(content)
    names = _list_saved_file_names()
    source = CASES / "version-1" / (content if content in names else rng.choice(names)).decode()
    path.write_bytes(gzip.decompress(source.read_bytes()) if source.suffix == ".gz" else source.read_bytes())
    original = serialization.read_file(path)
    if content not in names:
        serialization.write_file(path, original.kind, *mutate_saved_file(original, rng))
    loaded = cs.load(path, mmap=rng.random() < 0.5)
    # An inconsistency that loading cannot see may raise later. A Rust panic is no `Exception`, so it fails the test.
    with contextlib.suppress(Exception):
        if isinstance(loaded, cs.Counts):
            loaded.ppmi().svd(1)
            cs.merge([loaded, loaded])
        elif isinstance(loaded, cs.Space):
            loaded.neighbors(loaded.words[0])
            loaded.project({"red": 1})
        elif original.kind == "composition":
            loaded.compose("w0 w1")
        elif original.kind == "neural":
            loaded.predict("I like it")


def _list_saved_file_names():
    return sorted(path.name.encode() for path in (CASES / "version-1").iterdir() if path.is_file())


def _make_json_lines_samples():
    (content,) = read_cases("corpus_records.jsonl")
    return [content[: content.index(b'{"id": 4')]]  # the records from there on are malformed


_GAP = b"ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref\n"
_GAP += b"1\tAnn met Sue. She left.\tShe\t13\tAnn\t0\tTRUE\tSue\t8\tFALSE\n"
_COREFUD = b"""# newdoc id = d
1 Ann Ann PROPN NNP _ 2 nsubj _ Entity=(e1--1)
2 saw see VERB VBD _ 0 root _ _
3 her she PRON PRP$ _ 4 nmod:poss _ Entity=(e2--2(e1--1)
4 cat cat NOUN NN _ 2 obj _ Entity=e2)

""".replace(b" ", b"\t")
_PHRASES = b"old cat red car 1\nold dog the book 4\nred book old paper 6\nthe cat old tiger 2\n"

Reader = namedtuple("Reader", ["check", "make_samples"])
# Each key is a file name whose suffix selects the format. The samples are valid inputs.
READERS = {
    "text.txt": Reader(
        check_text, lambda: read_cases("text_typography.txt", "text_scripts.txt", "text_utf16.txt", "text_nfd.txt")
    ),
    "table.csv": Reader(check_table, lambda: read_cases("corpus_table.csv")),
    "table.jsonl": Reader(check_table, _make_json_lines_samples),
    "table.json": Reader(check_table, lambda: read_cases("reported/corpus_array.json", "reported/corpus_nan.jsonl")),
    **{f"markup.{suffix}": Reader(check_markup, _make_markup_samples) for suffix in ("xml", "html", "sgml")},
    "archive.zip": Reader(check_archive, _make_archive_samples),
    "wrapped.txt": Reader(check_text, lambda: read_cases("reported/text_hard_wrapped.txt")),
    "parsed.conllup": Reader(check_conllu, lambda: read_cases("reported/conllu_plus.conllup")),
    "table.xlsx": Reader(check_table, lambda: [_make_workbook()]),
    "parsed.conllu": Reader(check_conllu, lambda: [*read_cases("deps_mwt_empty.conllu"), _COREFUD]),
    "vectors.txt": Reader(
        check_vectors, lambda: [*read_cases("vectors_spaces.txt", "vectors_no_header.txt"), _make_binary_vectors()]
    ),
    "foreign.vec": Reader(check_vectors, lambda: read_reported("vectors_[grst]*")),
    "fasttext.bin": Reader(check_vectors, lambda: read_cases("vectors_fasttext_ngrams.bin")),
    "trees.txt": Reader(
        check_trees, lambda: read_cases("trees_brackets.txt", "trees_multiline.mrg", "trees_sentiment.txt")
    ),
    "foreign.mrg": Reader(
        functools.partial(check_trees, labelled_values=[None]), lambda: read_reported("trees_[bsu]*")
    ),
    "corefud.conllu": Reader(check_chains, lambda: read_reported("corefud_*.key.conllu", "chains_word_*")),
    "forest.rs3": Reader(check_rst, lambda: read_reported("rst_[du]*")),
    "sentences.tsv": Reader(
        lambda path: cs.evaluate.sentence_similarity(_make_space(), path, threads=1),
        lambda: [
            b'x\t1\t"the old cat\tred car\nx\t4.5\told dog\tthe tiger\n',
            b'a,b,score\n"cat, dog",car,1\nred,old,2',
        ],
    ),
    "chains.conll": Reader(check_chains, lambda: [*read_cases("chains_key.conll"), _COREFUD]),
    "questions.tsv": Reader(check_pronoun_annotations, lambda: [_GAP, b"1 [The cook] left as [he] was ill.\n"]),
    **{
        f"tree.{suffix}": Reader(check_rst, functools.partial(_make_rst_samples, suffix))
        for suffix in ("rs4", "dis", "rsd")
    },
    "ratings.tsv": Reader(
        lambda path: cs.evaluate.similarity(_make_space(), path),
        lambda: [b"a b 1\ncat dog 2,5\ncar cat 0\nold red 4"],
    ),
    "analogies.txt": Reader(
        lambda path: cs.evaluate.analogies(_make_space(), path),
        lambda: [b": one\na b c cat\ncat dog car old\n"],
    ),
    "usages.csv": Reader(
        check_usages, lambda: [b"context\tindexes_target_token\tgrouping\nthe old cat\t8:11\t1\nred cat car\t4:7\t2\n"]
    ),
    "phrases.txt": Reader(
        lambda path: cs.evaluate.phrases(cs.compose.Additive(_make_space()), path, layout="pairs"),
        lambda: [_PHRASES],
    ),
    "saved": Reader(check_saved_file, _list_saved_file_names),
}


def is_accepted(name, content, directory):
    """Run a reader's check on `content`, and return whether it was read rather than rejected."""
    (directory / name).write_bytes(content)
    try:
        READERS[name].check(directory / name)
    except cs.CompsemError:
        return False
    return True


def main(selection, *flags):
    """Fuzz the selected readers. The first byte of an input selects its reader."""
    logging.disable(logging.WARNING)
    names = list(READERS) if selection == "all" else selection.split(",")
    samples = [READERS[name].make_samples() for name in names]

    def mutate_input(data, max_size, seed):
        if seed % 3 == 0:
            return atheris.Mutate(data, max_size)
        rng = random.Random(seed)
        if seed % 3 == 1:  # most inputs that libFuzzer keeps are rejected, so restart from a valid sample
            index = rng.randrange(len(names))
            data = bytes([index]) + rng.choice(samples[index])
        return (data[:1] + mutate_bytes(data[1:], rng))[:max_size]

    with tempfile.TemporaryDirectory() as seed_directory, tempfile.TemporaryDirectory() as work_directory:

        def test_input(data):
            if data:
                is_accepted(names[data[0] % len(names)], data[1:], Path(work_directory))

        for index, reader_samples in enumerate(samples):
            for number, sample in enumerate(reader_samples):
                Path(seed_directory, f"{index}-{number}").write_bytes(bytes([index]) + sample)
        arguments = [sys.argv[0], seed_directory, "-max_len=8192", "-len_control=0", "-timeout=20", *flags]
        atheris.Setup(arguments, test_input, custom_mutator=mutate_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
