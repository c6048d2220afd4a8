import functools
import gzip
import pickle
import random
import sqlite3

import compsem as cs
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import reference

BLOCK_BYTES = 1 << 20
TEXT = "Mill wheels turn\nponds freeze\n\n \nCafé opens\n"
LINES = [["mill", "wheels", "turn"], ["ponds", "freeze"], [], [], ["café", "opens"]]


def compress_zstd(data):
    return pyarrow.compress(data, "zstd", asbytes=True)


def test_corpus_reads_bom_and_crlf(cases):
    corpus = cs.Corpus(cases / "text_bom_crlf.txt")
    assert [len(line) for line in corpus] == [3, 3, 0, 2]
    vocab = corpus.vocabulary(1)
    assert vocab.words == ["freeze", "mill", "wheels", "ponds", "turn"]
    assert vocab.frequencies.tolist() == [2, 2, 2, 1, 1]


def test_corpus_reads_utf16(cases):
    words = [word for line in cs.Corpus(cases / "text_utf16.txt") for word in line]
    assert " ".join(words) == "grain barges dock grain prices rise"


def test_corpus_reports_or_skips_invalid_bytes(cases, caplog):
    path = cases / "text_invalid_utf8.txt"
    with pytest.raises(cs.DataError, match=r"text_invalid_utf8.txt, line 2 \(byte offset 24\).*encoding"):
        cs.Corpus(path).vocabulary(1)
    latin = cs.Corpus(path, encoding="latin-1").vocabulary(1)
    assert latin.frequencies.sum() == 12
    assert "purée" in latin
    summary = cs.count(cs.Corpus(path, on_error="skip"), min_count=1).summary
    assert summary.skipped == 1
    assert summary.documents == 2
    assert "line 2" in summary.problems[0]
    assert "line 2" in caplog.text


@pytest.mark.parametrize("compress", [bytes, gzip.compress, compress_zstd])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252", "mac_roman"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_corpus_ignores_compression_encoding_and_newline(write_file, compress, encoding, newline):
    path = write_file("text", compress(TEXT.replace("\n", newline).encode(encoding)))
    assert list(cs.Corpus(path, encoding=encoding)) == LINES
    assert list(cs.Corpus(path, encoding=encoding, documents="paragraph")) == [LINES[0] + LINES[1], LINES[4]]


def test_corpus_reads_concatenated_archives(write_file):
    for compress in (gzip.compress, compress_zstd):
        assert list(cs.Corpus(write_file("joined", compress(b"a b\n") + compress(b"c\n")))) == [["a", "b"], ["c"]]


def test_corpus_walks_directories_in_name_order(write_file, tmp_path):
    for name, text in {"b.txt": "two\nthree", "a/z.txt": "one", "c.txt": "", ".git/x": "no", ".DS_Store": "\0"}.items():
        write_file(f"texts/{name}", text)
    (tmp_path / "texts/loop").symlink_to(tmp_path / "texts")
    corpus = cs.Corpus(tmp_path / "texts", documents="file")
    assert list(corpus) == list(pickle.loads(pickle.dumps(corpus))) == [["one"], ["two", "three"], []]
    assert list(cs.Corpus(tmp_path / "texts/*.txt")) == [["two"], ["three"]]
    summary = cs.count(corpus, min_count=1).summary
    assert summary.files == 3
    assert summary.hidden_files == 2
    assert summary.documents == 3
    assert summary.empty_documents == 1


@settings(max_examples=40)
@given(
    st.text("ab é字\n\r.'", max_size=30),
    st.integers(0, 40),
    st.sampled_from(["line", "paragraph", "file"]),
    st.sampled_from([" ", "\n", "\r\n"]),
)
def test_corpus_reads_across_block_boundary(write_file, middle, shift, unit, filler):
    """The first block ends somewhere in `middle`, on a line of its own or deep in a long one."""
    prefix = ("x" * (64 - len(filler)) + filler) * (BLOCK_BYTES // 64)
    text = prefix[shift:] + middle + " end" * 20
    tokenize = cs.tokenize if "字字" in middle else reference.tokenize  # the reference has no Chinese dictionary
    tokenize_word = functools.cache(tokenize)  # no token spans a space, and the reference is slow on a megabyte
    words_by_line = {
        line: [token for word in line.split(" ") for token in tokenize_word(word)] for line in set(text.splitlines())
    }
    lines = [words_by_line[line] for line in text.splitlines()]
    expected = {"line": lines, "file": [[word for line in lines for word in line]], "paragraph": [[]]}
    for line, words in zip(text.splitlines(), lines, strict=True):
        if line.strip():
            expected["paragraph"][-1].extend(words)
        else:
            expected["paragraph"].append([])
    expected["paragraph"] = [words for words in expected["paragraph"] if words]
    assert list(cs.Corpus(write_file("edge.txt", text), documents=unit)) == expected[unit]


def test_corpus_reads_long_line_without_spaces(write_file):
    verse = "春眠不觉晓，处处闻啼鸟。"
    words = cs.tokenize(verse)
    corpus = cs.Corpus(write_file("chinese.txt", verse * 200_000))
    counts = cs.count(corpus, cs.Window(1))
    assert counts.summary.documents == 1
    assert counts.summary.tokens == 200_000 * len(words)
    assert counts[words[-1], words[0]] == 199_999


def test_corpus_reports_line_of_late_error(write_file):
    path = write_file("late.txt", b"some good words\r\n" * 200_000 + b"bad \xff\n" + b"worse \xfe\n" * 200_000)
    with pytest.raises(cs.DataError, match=r"line 200001 \(byte offset 3400004\)"):
        cs.Corpus(path).vocabulary(threads=4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b" \n...\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        ("no mark".encode("utf-16-le"), "UTF-16"),
        (b"\xff\xfea\0\n\0\x00\xd8b\0", "line 2"),
        (gzip.compress(random.Random(0).randbytes(9000).hex().encode())[:-200], "cut off"),
        (compress_zstd(random.Random(0).randbytes(9000).hex().encode())[:-200], "cut off"),
        (b"fine\nstray \0 byte\n", "line 2.*NUL"),
        (b"x" * (40 << 20), "without a break"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_corpus_rejects_invalid_files(write_file, content, message):
    with pytest.raises(cs.DataError, match=message) as caught:
        cs.Corpus(write_file("input.txt", content)).vocabulary(1)
    assert "input.txt" in str(caught.value)


def test_corpus_rejects_missing_input(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere") as caught:
        cs.Corpus(tmp_path / "nowhere")
    assert isinstance(caught.value, cs.CompsemError)
    with pytest.raises(cs.DataError, match="no files"):
        cs.Corpus(tmp_path)
    with pytest.raises(cs.MissingFileError, match="from_texts"):
        cs.Corpus(["this is a sentence"])
    (tmp_path / "link").symlink_to("gone")
    with pytest.raises(cs.DataError, match="broken link"):
        cs.Corpus(tmp_path)


def test_from_texts_reads_strings_and_token_lists():
    corpus = cs.Corpus.from_texts(text for text in ["One\ntwo", "", "three"])
    assert list(corpus) == list(corpus) == [["one", "two"], [], ["three"]]
    pretokenized = cs.Corpus.from_texts([["New York", "is", "a\0"], [], ("is", "a")])
    assert list(pretokenized) == [["New York", "is", "a\0"], [], ["is", "a"]]
    assert pretokenized.vocabulary(1).frequency("New York") == 1
    with pytest.raises(cs.UsageError, match="list of documents"):
        cs.Corpus.from_texts("one string")
    for texts in (["fine", None], ["fine", ["mixed"]], [["fine"], "mixed"], [["fine"], [1]], ["fine", b"bytes"]):
        with pytest.raises(cs.DataError, match="Document 1"):
            cs.Corpus.from_texts(texts).vocabulary(1)


def test_from_texts_iterates_on_calling_thread():
    database = sqlite3.connect(":memory:")

    class Rows:
        def __iter__(self):
            return (database.execute("select 'red fox'").fetchone()[0] * 300 for _ in range(10_000))

    assert cs.Corpus.from_texts(Rows()).vocabulary(threads=2).frequency("red") == 10_000


@pytest.mark.parametrize("threads", [1, 3])
def test_corpus_keeps_order_of_many_small_files(write_file, tmp_path, threads):
    texts = [f"w{number} " * (5000 if number % 500 == 7 else 1 + number % 3) for number in range(1500)]
    for number, text in enumerate(texts):
        content = [text.encode(), text.encode("utf-16"), gzip.compress(text.encode())][number % 3]
        write_file(f"many/{number:04}.txt", content)
    corpus = cs.Corpus(tmp_path / "many", documents="file")
    counts = cs.count(corpus, cs.ByDocument(), min_count=1, threads=threads)
    assert [counts[f"w{number}", number] for number in range(1500)] == [text.count(" ") for text in texts]
    (tmp_path / "many/0900.txt").unlink()
    with pytest.raises(cs.MissingFileError, match="0900"):
        corpus.vocabulary(threads=threads)


def test_corpus_warns_of_repeated_file(write_file, caplog):
    path = write_file("texts/a.txt", "word")
    assert list(cs.Corpus([path, path])) == [["word"], ["word"]]
    assert "listed twice" in caplog.text


def test_corpus_reads_file_of_overlapping_paths_once(write_file, tmp_path, caplog):
    path = write_file("texts/a.txt", "word")
    assert list(cs.Corpus([tmp_path / "texts", path])) == [["word"]]
    assert "listed twice" in caplog.text


def test_input_paths_include_metadata_and_filtered_files(write_file, tmp_path):
    paths = [
        write_file("texts/a.txt", "one"),
        write_file("texts/b.txt", "two"),
        write_file("meta.csv", "file,year\na,1\nb,2\n"),
    ]
    corpus = cs.Corpus(tmp_path / "texts", metadata=paths[2]).filter(year=1)
    assert corpus.input_paths == list(map(str, paths))


@pytest.mark.parametrize("first_line", ["<b>Great</b> tea", '<a href="x">tea</a>', "<script>x</script> tea"])
def test_corpus_reads_lines_that_start_with_an_inline_element_as_text(write_file, first_line):
    assert len(list(cs.Corpus(write_file("reviews.txt", f"{first_line}\nweak coffee\ncold milk\n")))) == 3
