"""Reading GAP tables as they are published, and as spreadsheets save them."""

import csv
import io

import compsem as cs
import pytest
from compsem.discourse.coreference.annotations import read_annotated

HEADER = ["ID", "Text", "Pronoun", "Pronoun-offset", "A", "A-offset", "A-coref", "B", "B-offset", "B-coref"]
TEXT = '"Al" met Bo, a "pilot". He left.'
RECORD = ["first", TEXT, "He", "24", "Al", "1", "TRUE", "Bo", "9", "FALSE"]


def format_published(*rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def format_spreadsheet(**dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows([HEADER, RECORD])
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gap.tsv", format_published(HEADER, RECORD)),
        ("gap", "\ufeff" + format_published(["GAP sample"], [], HEADER, [], RECORD)),
        ("gap.txt", format_published([column.lower() for column in HEADER], RECORD)),
        ("gap.tsv", format_spreadsheet(delimiter="\t")),
        ("gap.tsv", format_spreadsheet(delimiter="\t", quoting=csv.QUOTE_ALL)),
        ("gap.csv", format_spreadsheet()),
        ("gap.csv", format_spreadsheet(delimiter=";")),
        ("gap.tsv", format_published(HEADER, RECORD).replace("24", "24.0")),
    ],
    ids=["published", "title", "lower-case", "quoted", "all-quoted", "comma", "semicolon", "float-offset"],
)
def test_read_annotated_accepts_gap_variants(write_file, name, content):
    (document,) = read_annotated(write_file(name, content))
    assert document.name == "first"
    assert document.text == TEXT
    assert document.pronoun_annotation.pronoun == (24, 26)
    assert document.pronoun_annotation.candidates == [((1, 3), True), ((9, 11), False)]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("Pronoun-offset", "3", "line 2: Text has .* at Pronoun-offset 3, not 'He'"),
        ("A-offset", "one", "line 2: A-offset must be an integer, not 'one'"),
        ("B-coref", "maybe", "line 2: B-coref must be TRUE or FALSE, not 'maybe'"),
    ],
)
def test_read_annotated_names_invalid_gap_cell(write_file, column, value, message):
    record = dict(zip(HEADER, RECORD, strict=True)) | {column: value}
    with pytest.raises(cs.DataError, match=message):
        read_annotated(write_file("gap.tsv", format_published(HEADER, record.values())))
