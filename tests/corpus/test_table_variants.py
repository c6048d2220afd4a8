import json
from pathlib import Path

import compsem as cs
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

REPORTED = Path(__file__).parents[1] / "cases" / "reported"
ERAS = ["early", "middle", "late"]
COLUMNS = {"text": ["salt", None, "wool"], "era": ["late", "early", "middle"], "year": [3, 1, None]}


def make_arrow_table():
    table = pa.Table.from_pandas(pd.DataFrame(COLUMNS | {"era": pd.Categorical(COLUMNS["era"], ERAS, ordered=True)}))
    return table.set_column(0, "text", table["text"].cast(pa.string_view()))


def make_polars_frame():
    return pl.DataFrame(COLUMNS, schema_overrides={"era": pl.Enum(ERAS)})


@pytest.mark.parametrize("name", ["corpus_nan.jsonl", "corpus_array.json"])
def test_reported_json_is_read(name):
    assert list(cs.Corpus(REPORTED / name, text_column="text")) == [["geese", "fly"], ["ponds", "freeze"]]


def test_json_lines_accept_python_values(write_file):
    records = [
        {"text": 'NaN "Infinity" \ud83d \\ud83d \U0001f600', "id": 2**70 + 1, "score": float("nan")},
        {"text": float("nan"), "id": 2**70 + 2, "score": float("-inf")},
    ]
    corpus = cs.Corpus(write_file("a.jsonl", "\n".join(map(json.dumps, records))), text_column="text")
    assert list(corpus.texts()) == ['NaN "Infinity" \ufffd \\ud83d \U0001f600', ""]
    assert corpus.metadata == {"id": [str(2**70 + 1), str(2**70 + 2)], "score": [None, float("-inf")]}


@settings(max_examples=40)
@given(st.lists(st.text('a "\\[]{},\né', max_size=8), min_size=1, max_size=5), st.sampled_from([None, 2]))
def test_json_array_matches_json_module(tmp_path_factory, texts, indent):
    path = tmp_path_factory.getbasetemp() / "array.json"
    records = [{"index": index, "text": text, "nested": [{"a": text}]} for index, text in enumerate(texts)]
    path.write_text(json.dumps(records, indent=indent))
    corpus = cs.Corpus(path, text_column="text")
    assert list(corpus.texts()) == texts
    assert list(corpus.filter(index=len(texts) - 1).texts()) == texts[-1:]


def test_json_array_spans_blocks(write_file):
    texts = [f"text {index} " * 20 for index in range(10_000)]
    path = write_file("a.json", json.dumps([{"text": text} for text in texts]))
    assert list(cs.Corpus(path, text_column="text").texts()) == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [('[{"text": "a"},\n{"text": b}]', "line 2: .* JSON object"), ('[{"text": "a"},\n', "line 2: the file ends")],
)
def test_malformed_json_array_is_reported_or_skipped(write_file, content, message):
    path = write_file("a.json", content)
    with pytest.raises(cs.DataError, match=message):
        list(cs.Corpus(path, text_column="text"))
    assert list(cs.Corpus(path, text_column="text", on_error="skip")) == [["a"]]


def test_json_array_without_text_column_lists_fields():
    with pytest.raises(cs.DataError, match=r"\['text', 'year'\]"):
        cs.Corpus(REPORTED / "corpus_array.json")


@pytest.mark.parametrize(
    "make_frame",
    [
        make_arrow_table,
        lambda: make_arrow_table().to_batches()[0],
        make_polars_frame,
        lambda: make_polars_frame().lazy(),
    ],
    ids=["arrow", "record-batch", "polars", "lazy"],
)
def test_frames_keep_missing_values_and_order(make_frame):
    corpus = cs.Corpus(make_frame(), text_column="text")
    assert list(corpus) == [["salt"], [], ["wool"]]
    assert corpus.metadata["year"] == [3, 1, None]
    assert list(corpus.groups("era")) == ERAS


@pytest.mark.parametrize(
    "write",
    [
        lambda path: pq.write_table(make_arrow_table(), path, row_group_size=1),
        lambda path: make_polars_frame().write_parquet(path),
    ],
    ids=["arrow", "polars"],
)
def test_parquet_selects_string_view_and_keeps_order(tmp_path, write):
    write(tmp_path / "a.parquet")
    groups = cs.Corpus(tmp_path / "a.parquet", text_column="text").groups("era")
    assert [(era, list(group)) for era, group in groups.items()] == [
        ("early", [[]]),
        ("middle", [["wool"]]),
        ("late", [["salt"]]),
    ]


def test_hive_partitions_are_metadata(tmp_path):
    table = pa.table({"text": ["a", "b", "c"], "year": [1990, 1991, None], "city": ["New York", "a/b", "Rome"]})
    pq.write_to_dataset(table, tmp_path / "data", partition_cols=["year", "city"])
    for name in ("_metadata", "_common_metadata"):
        pq.write_metadata(table.schema, tmp_path / "data" / name)
    (tmp_path / "data" / "_SUCCESS").touch()
    corpus = cs.Corpus(tmp_path / "data", text_column="text")
    assert corpus.metadata == {"year": [1990, 1991, None], "city": ["New York", "a/b", "Rome"]}
    assert list(corpus.filter(year=1991)) == [["b"]]


def test_workbook_ignores_stray_cell(caplog):
    corpus = cs.Corpus(REPORTED / "table_stray_cell.xlsx", text_column="text")
    assert list(corpus) == [["first", "second"], ["war", "and", "peace"]]
    assert "C3" in caplog.text


def test_workbook_warns_of_truncated_cell(tmp_path, caplog):
    book = openpyxl.Workbook()
    for row in [["id", "text"], [1, "a" * 32_766], [2, "a" * 32_767]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    list(cs.Corpus(tmp_path / "a.xlsx", text_column="text"))
    assert "1 rows, such as 3, have a cell of 32,767 characters" in caplog.text


def test_workbook_decodes_escapes_below_title(tmp_path, caplog):
    book = openpyxl.Workbook()
    for row in [["Talks"], [], ["id", "text"], [1, "a_x000D_\nb _xD83D__xDE00_"], [], [None, None, None, "note"]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert list(cs.Corpus(tmp_path / "a.xlsx", text_column="text").texts()) == ["a\r\nb \U0001f600"]
    assert "D6" in caplog.text
