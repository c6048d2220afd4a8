import csv
import datetime
import gzip
import io
import json
import pickle

import compsem as cs
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

ROWS = [
    ["id", "year", "text"],
    [1, 1890, 'Frost, "hard"; ice'],
    [2, 1920, "two\nlines"],
    [3, 1890, ""],
    [4, 1920, "NA"],
]
WORDS = [["frost", "hard", "ice"], ["two", "lines"], [], ["na"]]


def format_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def test_csv_reads_quoted_and_empty_cells(cases):
    path = cases / "corpus_table.csv"
    corpus = cs.Corpus(path, text_column="text")
    documents = list(corpus)
    assert [len(words) for words in documents] == [3, 6, 0, 1, 2]
    assert documents[3] == ["na"]
    assert corpus.metadata["id"] == [1, 2, 3, 4, 5]
    assert not {"nan", "text", "1890"} & set(corpus.vocabulary(1))
    years = {year: group.vocabulary(1) for year, group in corpus.groups("year").items()}
    assert {year: vocab.frequencies.sum() for year, vocab in years.items()} == {1890: 9, 1920: 3}
    assert {year: vocab.frequency("frost") for year, vocab in years.items()} == {1890: 1, 1920: 1}
    for options in ({"text_column": "body"}, {}):
        with pytest.raises(cs.DataError, match=r"corpus_table.csv.*id.*year.*text"):
            cs.Corpus(path, **options).vocabulary(1)


def test_jsonl_reports_or_skips_invalid_records(cases):
    path = cases / "corpus_records.jsonl"
    with pytest.raises(cs.DataError, match=r'corpus_records.jsonl, line 5.*"text"'):
        list(cs.Corpus(path, text_column="text"))
    corpus = cs.Corpus(path, text_column="text", on_error="skip")
    assert list(corpus) == [["café", "opens", "early"], [], ["tram", "stops", "here"]]
    assert {len(column) for column in corpus.metadata.values()} == {3}
    problems = cs.count(corpus, min_count=1).summary.problems
    assert len(problems) == 2
    assert "line 5" in problems[0]
    assert "line 6" in problems[1]
    with pytest.raises(cs.DataError, match=r"columns.*'text'"):
        cs.Corpus(path)


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Survey, 1920"], [], *ROWS],
        [["Survey", "", ""], ["", "", ""], *ROWS, ["", "", ""]],
        [*ROWS[:2], [], ["", "", ""], *ROWS[2:]],
        [[" ID", "Year ", "TEXT"], *ROWS[1:]],
        [[*row, ""] for row in ROWS],
        [*ROWS[:3], ROWS[0], *ROWS[3:]],
    ],
    ids=["clean", "title", "padded title", "empty rows", "case", "empty column", "joined"],
)
def test_csv_ignores_dialect_title_and_empty_rows(write_file, delimiter, encoding, rows):
    corpus = cs.Corpus(write_file("table.csv", format_csv(rows, delimiter).encode(encoding)), text_column="text")
    assert list(corpus) == WORDS
    assert list(corpus.filter(year=1920)) == [WORDS[1], WORDS[3]]


@given(st.lists(st.text('ab ,;"\t\n|', max_size=20), min_size=1, max_size=20), st.sampled_from(",;\t"), st.booleans())
def test_csv_round_trips_any_cells(write_file, texts, delimiter, text_first):
    rows = [row[:: -1 if text_first else 1] for row in [["id", "text"], *map(list, enumerate(texts))]]
    corpus = cs.Corpus(write_file("table.csv", format_csv(rows, delimiter)), text_column="text")
    assert list(corpus) == [cs.tokenize(text) for text in texts]
    assert corpus.metadata == {"id": list(range(len(texts)))}


def test_csv_single_column_allows_unquoted_commas(write_file):
    path = write_file("one.csv", "text\nred, fox\nhen; owl, cat\n")
    assert list(cs.Corpus(path, text_column="text")) == [["red", "fox"], ["hen", "owl", "cat"]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'2,"never closed', "quote"),
        (b"2,one, too many", "this row has 3"),
        (b"2", "this row has 1"),
        (b"2,caf\xe9", "encoding"),
    ],
)
def test_csv_invalid_row_leaves_other_rows(write_file, line, message):
    path = write_file("bad.csv", b"id,text\n1,first\n" + line + b'\n3,third\n4,"fourth" word\n5,fifth\n')
    with pytest.raises(cs.DataError, match=rf"bad.csv, line 3: .*{message}"):
        list(cs.Corpus(path, text_column="text"))
    corpus = cs.Corpus(path, text_column="text", on_error="skip")
    assert list(corpus) == [["first"], ["third"], ["fourth", "word"], ["fifth"]]
    assert corpus.metadata["id"] == [1, 3, 4, 5]


def test_csv_reads_without_quoting(write_file):
    path = write_file("plain.tsv", 'id\ttext\n1\t"Well\n2\tthen\n')
    assert list(cs.Corpus(path, text_column="text", quoting=False)) == [["well"], ["then"]]


def test_table_formats_give_same_corpus(write_file, tmp_path):
    frame = pd.DataFrame(ROWS[1:] * 30_000, columns=ROWS[0]).replace("", None)
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=50_000)
    records = "".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) + "\n" for row in ROWS[1:]) * 30_000
    paths = [write_file("t.csv.gz", gzip.compress(frame.to_csv(index=False).encode())), write_file("t.jsonl", records)]
    for source in (frame, tmp_path / "t.parquet", *paths):
        corpus = cs.Corpus(source, text_column="text")
        assert list(corpus) == WORDS * 30_000
        selection = corpus.filter(year="1920").filter(id=lambda id: id < 3)
        assert list(pickle.loads(pickle.dumps(selection))) == [WORDS[1]] * 30_000
        assert list(corpus.groups("year")) == [1890, 1920]
        with pytest.raises(cs.DataError, match="'id', 'year', 'text'"):
            cs.Corpus(source)
    assert len(cs.Corpus(paths, text_column="text").filter(id=[1, 4]).metadata["id"]) == 120_000


def test_parquet_rejects_damaged_file(write_file):
    with pytest.raises(cs.DataError, match=r"t\.parquet"):
        list(cs.Corpus(write_file("t.parquet", b"PAR1\0\0"), text_column="text"))


def test_workbook_reads_like_csv(write_file, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the survey"])
    sheet = book.create_sheet("Talks")
    for row in [["Talks"], [], [*ROWS[0], "day"], *([*row, datetime.datetime(row[1] + 20, 3, 4)] for row in ROWS[1:])]:
        sheet.append(row)
    sheet["Z900"].number_format = "0.0"
    book.save(tmp_path / "talks.xlsx")
    corpus = cs.Corpus(tmp_path / "talks.xlsx", text_column="TEXT")
    assert list(corpus) == WORDS
    assert corpus.metadata["year"][:2] == [1890, 1920]
    assert corpus.metadata["day"][0] == "1910-03-04"
    book.copy_worksheet(sheet)
    book.save(tmp_path / "talks.xlsx")
    with pytest.raises(cs.DataError, match="in the sheets"):
        cs.Corpus(tmp_path / "talks.xlsx", text_column="text")
    with pytest.raises(cs.DataError, match="not a valid workbook"):
        cs.Corpus(write_file("fake.xlsx", "text\na\n"), text_column="text")
