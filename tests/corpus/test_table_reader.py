"""Small tables with and without a header."""

import compsem as cs
import pytest
from compsem.corpus.readers.table_reader import parse_number, read_columns, read_rows


def ends_with_number(cells):
    return len(cells) == 3 and parse_number(cells[2]) is not None


@pytest.mark.parametrize("delimiter", ["\t", ";", "|", " "])
def test_read_rows_keeps_decimal_commas(write_file, delimiter):
    path = write_file("table", "# a comment\n\ncup mug 7,5\n#metoo tag 2,5\n".replace(" ", delimiter))
    assert read_rows(path, "utf-8", ends_with_number) == [(3, ["cup", "mug", "7,5"]), (4, ["#metoo", "tag", "2,5"])]


@pytest.mark.parametrize(("cell", "expected"), [("7,5", 7.5), ("−２", -2), ("1e999", None), ("nan", None), ("", None)])
def test_parse_number_accepts_only_finite_values(cell, expected):
    assert parse_number(cell) == expected


@pytest.mark.parametrize("delimiter", ["\t", ";", ","])
def test_read_columns_finds_header_below_title(write_file, delimiter):
    text = "\ufeffMy table\r\nID|Sentence|Label\r\n1| good |pos\r\n\r\n2||neg\r\n".replace("|", delimiter)
    table = read_columns(write_file("table.txt", text), ["text", "sentence"])
    assert table.text_column == "sentence"
    assert table.texts == [" good ", ""]
    assert table.get_column("label") == ["pos", "neg"]
    assert table.line_numbers == [3, 5]


def test_read_columns_without_quoting_keeps_quotes(write_file):
    table = read_columns(write_file("table.tsv", 'text\tlabel\n"Go," she said\t1\n'), ["text"], quoting=False)
    assert table.texts == ['"Go," she said']


def test_read_columns_lists_columns_if_no_candidate_exists(write_file):
    with pytest.raises(cs.DataError, match=r"no column.*body"):
        read_columns(write_file("table.csv", "body,label\na,1\n"), ["text", "sentence"])


def test_read_columns_reports_malformed_record_of_later_candidate(write_file):
    with pytest.raises(cs.DataError, match="line 3"):
        read_columns(write_file("table.csv", "sentence,label\na,1\nb\nc,2\n"), ["text", "sentence"])
