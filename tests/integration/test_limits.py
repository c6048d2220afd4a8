"""Each limit in the docs' table is refused quickly, in a process whose memory and time are capped."""

import re
import resource
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow
import pytest

_MEGABYTE = 1 << 20
_SPACE = "cs.Space(['a', 'b'], [[1] * {0}, [2] * {0}])"
_TEXTS = "cs.Corpus.from_texts(['a b'] * 60, metadata={'n': range(60)})"
_TOO_BIG = "larger than 256 MB"
# For each row of the table: a file's start and what then fills it, a call on that file, and its message.
CASES = {
    "A run of text without a word boundary": [(("", "x"), "cs.count(path)", "line 1: 16 MB pass without a break")],
    "A table's record or a CoNLL-U sentence": [
        (('text\n"', "a "), "cs.count(cs.Corpus(path, text_column='text', format='csv'))", "line 2: .*256 MB"),
        (('{"text": "', "a "), "cs.count(cs.Corpus(path, text_column='text', format='jsonl'))", "line 1: .*256 MB"),
        (("", "1\ta\t_\t_\t_\t_\t0\troot\t_\t_\n"), "cs.read_conllu(path)", "line 1: .*256 MB"),
    ],
    "A word list, a test set, or a file of trees or chains": [
        (("", "(("), "cs.read_trees(path)", _TOO_BIG),
        (("", "a b 1\n"), f"cs.evaluate.similarity({_SPACE.format(2)}, path)", _TOO_BIG),
        (("", "d 0 0 a -\n"), "cs.evaluate.score_chains(path, path)", _TOO_BIG),
    ],
    "Nesting in a JSON record": [
        (
            ('{"text": "a", "b": ' + "[" * 10**5 + "\n", ""),
            "list(cs.Corpus(path, text_column='text'))",
            "line 1: .*recursion",
        )
    ],
    "Rows above a table's header": [
        (("title\n" * 60 + "id,text\n1,a\n", ""), "list(cs.Corpus(path, text_column='text'))", "no column")
    ],
    "A workbook, uncompressed": [("workbook", "cs.Corpus(path, text_column='text')", "more than 1 GB")],
    "A line of a vector file": [(("a", " 1"), "cs.read_vectors(path)", "32 MB")],
    "The total of all counts": [
        (None, "c = cs.Counts.from_matrix([[2**61]], ['a'], ['a']); cs.merge([c] * 4)", r"2\^63"),
    ],
    "A window": [(None, "cs.Window(1001)", "at most 1,000")],
    "Skip-gram": [
        (None, f"cs.skipgram({_TEXTS}, dim=10**4 + 1)", "at most 10,000"),
        (None, f"cs.skipgram({_TEXTS}, negatives=101)", "at most 100"),
    ],
    "A space in which matrices are learned": [(None, f"cs.compose.LexicalFunction({_SPACE.format(2001)})", "2,000")],
    "A network": [
        (None, "cs.neural.NaryTreeLSTM(16_385)", "at most 16,384"),
        (None, "rows = [('a', n) for n in range(1001)]; cs.neural.train_sentiment(rows, rows, model='bow')", "1,000"),
    ],
    "The groups of a comparison": [(None, f"cs.compare({_TEXTS}, by='n')", "from 2 to 50")],
    "The neighbors in a plot": [(None, f"cs.plot({_SPACE.format(2)}, 'a', k=201)", "at most 200")],
}


def _write_input(content, directory):
    if content == "workbook":
        with zipfile.ZipFile(directory / "big.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("xl/sharedStrings.xml", "")
            archive.filelist[0].file_size = 2**30 + 1
        return directory / "big.xlsx"
    start, filler = content or ("", "")
    block = pyarrow.compress(filler.encode() * (_MEGABYTE // max(len(filler), 1)), "zstd", asbytes=True)
    (directory / "big.zst").write_bytes(pyarrow.compress(start.encode(), "zstd", asbytes=True) + block * 20_000)
    return directory / "big.zst"


def _limit_resources():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.parametrize(
    ("content", "call", "message"),
    [case for cases in CASES.values() for case in cases],
    ids=lambda value: str(value)[:30],
)
def test_input_past_a_limit_is_rejected(content, call, message, tmp_path):
    code = (
        f"import sys, compsem as cs\npath = sys.argv[1]\ntry:\n {call}\nexcept cs.CompsemError as error:\n print(error)"
    )
    environment = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-c", code, _write_input(content, tmp_path)]
    result = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=_limit_resources, env=environment, timeout=300
    )
    assert result.returncode == 0, result.stderr
    assert re.search(message, result.stdout)


def test_every_limit_in_the_docs_has_a_case():
    manual = (Path(__file__).parents[2] / "docs/reference/files.md").read_text()
    page = manual.partition("## Limits")[2].partition("##")[0]
    assert re.findall(r"^\| (.*?) \|", page, re.MULTILINE)[2:] == list(CASES)
