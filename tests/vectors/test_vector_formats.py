import gzip

import compsem as cs
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays


def test_read_vectors_accepts_missing_header(cases):
    space = cs.read_vectors(cases / "vectors_no_header.txt")
    assert space.words == ["1850", "null", "nan", '"', "#"]
    assert space["#"].tolist() == [-0.25, 0, 1]


def test_words_with_spaces_load_and_need_replacement_on_export(cases, tmp_path):
    space = cs.read_vectors(cases / "vectors_spaces.txt")
    assert space.words == ["harbour", "ice cream", ". . .", "platform 9", "\xa0", "up\u2028down"]
    assert space[["platform 9", "\xa0"]].tolist() == [[2, 3], [-1, 0]]
    space.save(tmp_path / "saved.space")
    assert cs.load(tmp_path / "saved.space").words == space.words
    with pytest.raises(cs.DataError, match="ice cream"):
        cs.export(space, tmp_path / "out.txt")
    cs.export(space, tmp_path / "out.txt", spaces="_")
    assert cs.read_vectors(tmp_path / "out.txt").words == [word.replace(" ", "_") for word in space]


def test_read_vectors_keeps_first_duplicate(cases, caplog):
    space = cs.read_vectors(cases / "vectors_duplicates.txt")
    assert len(space) == 4
    assert space["plum"].tolist() == [1, 0]
    assert "'plum' (line 4)" in caplog.text
    assert space.neighbors("plum") == [("pear", pytest.approx(0.8)), ("Plum", pytest.approx(0.6))]
    with pytest.raises(cs.DataError, match="zero"):
        space.neighbors("ghost")


def test_read_vectors_reports_truncated_line(cases):
    with pytest.raises(cs.DataError, match=r"vectors_truncated.txt, line 4: 3 values expected.* 2 found"):
        cs.read_vectors(cases / "vectors_truncated.txt")
    assert len(cs.read_vectors(cases / "vectors_truncated.txt", limit=2)) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no vectors"),
        (b"3 2\na 1 2\nb 3 4\n", "promises 3 vectors and the file holds 2"),
        (b"1 2\na 1 2\nb 3 4\n", "promises 1"),
        (b"a 1 2\nb 3 nan\n", "line 2.*finite"),
        (b"2 2\na 1.5 2.5\nb 0.5 1.5 2.5\n", "line 3.*3 found"),
        (b"a 1 2\nb 3\nc 4 5\n", "line 2"),
        (b"caf\xe9 1 2\n", "line 1.*encoding"),
        (b"just some prose\n", "not a space or a vector file"),
        (b"2 2\na \0\0\0\0\0\0\0\0\nb \0\0", "vector 2.*cut off"),
        (b"999999999999 300\na \0\1", "cut off"),
    ],
)
def test_read_vectors_rejects_malformed_file(write_file, content, message):
    with pytest.raises(cs.DataError, match=message):
        cs.read_vectors(write_file("vectors", content))


@pytest.mark.parametrize("text", ["\ufeff2 2\r\né\t1\t2 \r\n\r\nb  3   4e0", "\né 1 2\rb 3 +4.\r"])
@pytest.mark.parametrize(
    "encode",
    [str.encode, lambda text: gzip.compress(text.encode()), lambda text: text.lstrip("\ufeff").encode("utf-16")],
)
def test_read_vectors_accepts_encodings_and_separators(write_file, text, encode):
    space = cs.read_vectors(write_file("vectors", encode(text)))
    assert space.words == ["é", "b"]
    assert space.vectors.tolist() == [[1, 2], [3, 4]]


def has_unquoted_word(words):
    """A file in which every word is quoted is read as R's."""
    return not all(word.startswith('"') and word.endswith('"') for word in words)


@given(
    st.lists(st.text('ab1é#"\xa0.', min_size=1), min_size=3, max_size=3, unique=True).filter(has_unquoted_word),
    arrays(
        np.float32,
        st.tuples(st.just(3), st.integers(1, 10)),
        elements=st.floats(width=32, allow_nan=False, allow_infinity=False),
    ),
    st.sampled_from(["word2vec", "word2vec-binary", "glove", "fasttext"]),
)
def test_export_round_trip_is_exact(tmp_path, words, vectors, format):
    cs.export(cs.Space(words, vectors), tmp_path / "vectors", format)
    space = cs.read_vectors(tmp_path / "vectors")
    assert space.words == words
    assert space.vectors.tobytes() == vectors.tobytes()


@pytest.mark.parametrize(("suffix", "read"), [("npz", scipy.sparse.load_npz), ("mtx", scipy.io.mmread)])
def test_export_writes_counts_as_matrix(topic_counts, tmp_path, suffix, read):
    matrix, rows, columns = cs.export(topic_counts, tmp_path / f"counts.{suffix}")
    np.testing.assert_array_equal(read(matrix).toarray(), topic_counts.matrix.toarray())
    assert rows.read_text().splitlines() == topic_counts.rows.words
    assert columns.read_text().splitlines() == topic_counts.rows.words


def test_export_rejects_incompatible_format(topic_counts, topic_space, tmp_path):
    for item, name in [(topic_counts, "a.txt"), (topic_space, "a.npz"), (topic_space, "a.txt.gz"), (topic_space, "a")]:
        with pytest.raises(cs.UsageError):
            cs.export(item, tmp_path / name)


def pack_entries(words, terminator=b"\n"):
    """Return a word2vec binary file in which the vector of word `i` is `[i, 1]`."""
    entries = (word + b" " + np.array([index, 1], "<f4").tobytes() + terminator for index, word in enumerate(words))
    return b"%d 2\n" % len(words) + b"".join(entries)


@pytest.mark.parametrize(
    ("name", "words", "position"),
    [
        ("vectors_truncated_utf8.bin", ["река", "поле"], "vector 2"),
        ("vectors_space_word.txt", ["oak", "elm"], "line 3"),
        ("vectors_tab_word.vec", ["ash", "yew"], "line 3"),
    ],
)
def test_read_vectors_skips_unusable_word(cases, caplog, name, words, position):
    space = cs.read_vectors(cases / "reported" / name)
    assert space.words == words
    assert space.vectors.tolist() == [[1, 0], [0, 1]]
    assert position in caplog.text
    assert space.settings["imported"]["skipped_entries"] == 1


@pytest.mark.parametrize(
    "content",
    [
        pack_entries([b"oak", b" ", b"elm"]),
        pack_entries([b"oak", b" ", b"elm"], terminator=b""),
        pack_entries([b"oak", b"", b"elm"]),
        pack_entries([b"oak", b"caf\xc3", b"elm"]),
        b"oak 0 1\n\xe9\x85\x92\xe5 1 1\nelm 2 1\n",
        b"oak 0 1\n\r 1 1\nelm 2 1\n",
    ],
)
def test_read_vectors_keeps_entries_around_unusable_word(write_file, content):
    space = cs.read_vectors(write_file("vectors", content))
    assert space.words == ["oak", "elm"]
    assert space.vectors.tolist() == [[0, 1], [2, 1]]


@pytest.mark.parametrize("word", ["café", "señor"])
def test_read_vectors_requires_encoding_of_latin1_word(write_file, word):
    path = write_file("vectors", pack_entries([b"oak", word.encode("latin1")]))
    with pytest.raises(cs.DataError, match=r"vector 2: .*encoding"):
        cs.read_vectors(path)
    assert cs.read_vectors(path, encoding="latin1").words == ["oak", word]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("vectors_glove_header.txt", ["oak", "elm", "<unk>"]),
        ("vectors_r_quoted.txt", ["oak", "elm"]),
        ("vectors_fasttext_model.bin", ["oak", "elm"]),
    ],
)
def test_read_vectors_reads_files_of_other_tools(cases, name, words):
    space = cs.read_vectors(cases / "reported" / name)
    assert space.words == words
    assert space[["oak", "elm"]].tolist() == [[1, 0], [0, 1]]


def test_read_vectors_skips_r_column_names_and_unescapes_quotes(write_file):
    space = cs.read_vectors(write_file("vectors", '"V1" "V2"\n"new york" 1 0\n"\\"" 0 1\n"1850" 1 1\n'))
    assert space.words == ["new york", '"', "1850"]


def test_read_vectors_keeps_quotes_unless_every_word_has_them(write_file):
    assert cs.read_vectors(write_file("vectors", '"oak" 1 0\noak 0 1\n')).words == ['"oak"', "oak"]


@pytest.mark.parametrize("name", ["ngrams", "classifier"])
@pytest.mark.parametrize("limit", [None, 3])
def test_read_vectors_matches_fasttext_output(cases, name, limit):
    """fastText 0.9.2 wrote both files, from random words. It prints five significant digits."""
    space = cs.read_vectors(cases / f"vectors_fasttext_{name}.bin", limit=limit)
    expected = cs.read_vectors(cases / f"vectors_fasttext_{name}.vec", limit=limit)
    assert space.words == expected.words
    np.testing.assert_allclose(space.vectors, expected.vectors, rtol=1e-4)


def test_read_vectors_keeps_fasttext_counts(cases):
    assert cs.read_vectors(cases / "reported/vectors_fasttext_model.bin").vocab.frequencies.tolist() == [5, 4]


def test_read_vectors_rejects_truncated_or_quantized_fasttext_model(cases, write_file):
    with pytest.raises(cs.DataError, match="fastText model is cut off"):
        cs.read_vectors(write_file("model", (cases / "vectors_fasttext_ngrams.bin").read_bytes()[:600]))
    content = bytearray((cases / "reported/vectors_fasttext_model.bin").read_bytes())
    content[content.index(b"elm") + len("elm\0") + 9] = 1  # after the last count and type
    with pytest.raises(cs.DataError, match="quantized"):
        cs.read_vectors(write_file("model", bytes(content)))
