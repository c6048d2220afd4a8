import datetime
import pickle

import compsem as cs
import pandas as pd
import pytest
from compsem.corpus.column_types import ColumnKind, infer_column
from compsem.corpus.metadata_filters import parse_conditions


def select_texts(corpus, *expressions):
    for conditions in parse_conditions(expressions):
        corpus = corpus.filter(conditions)
    return list(corpus.texts())


def select_rows(name, cells, *expressions):
    corpus = cs.Corpus.from_texts(map(str, range(len(cells))), metadata={name: cells})
    return list(map(int, select_texts(corpus, *expressions)))


@pytest.mark.parametrize(
    ("file_name", "expression", "expected"),
    [
        ("metadata_exponent.csv", "toxicity>0.5", "angry words"),
        ("metadata_decimal_comma.csv", "toxicity>0.5", "angry words"),
        ("metadata_decimal_comma.csv", "toxicity>0,5", "angry words"),
        ("metadata_utc_offset.csv", "date<2015", "early words"),
        ("metadata_compact_dates.csv", "date>=1945", "late words"),
        ("metadata_compact_dates.csv", "date=19440606", "middle words"),
    ],
)
def test_filter_reported_tables(cases, file_name, expression, expected):
    corpus = cs.Corpus(cases / "reported" / file_name, text_column="text")
    assert select_texts(corpus, expression) == [expected]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.2345e-05", "2E3", "-.5"], [1.2345e-05, 2000, -0.5]),
        (["0,0123", "1,234", "1,5e-3"], [0.0123, 1.234, 0.0015]),
        (["1,234", "1,234,567.5"], [1234, 1234567.5]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1 234", "\u22123", " 7 "], [1234, -3, 7]),
        (["1", "NA", "", None, "NaN", ".", "#N/A", float("nan")], [1] + [None] * 7),
        (["１２．５", "#DIV/0!"], [12.5, None]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["007", "8"], ["007", "8"]),
        (["1234567890123456789", "1"], ["1234567890123456789", "1"]),
        (["Blue", "NA", " blue", "Blue", "None"], ["Blue", None, "Blue", "Blue", "None"]),
        (["ZA", "NA", "BW", ""], ["ZA", "NA", "BW", None]),
        (["NY", "NA", "TX"], ["NY", None, "TX"]),
        (["May", "June"], ["May", "June"]),
        (["13/02/2024", "01/02/2024"], [datetime.date(2024, 2, 13), datetime.date(2024, 2, 1)]),
        (["02/13/2024", "01/02/2024"], [datetime.date(2024, 2, 13), datetime.date(2024, 1, 2)]),
        (["01.02.2024", "2024/03/04"], [datetime.date(2024, 2, 1), datetime.date(2024, 3, 4)]),
    ],
)
def test_infer_column_values(cells, expected):
    assert infer_column("x", cells).values == expected


def test_infer_column_merges_integral_floats():
    assert list(map(str, infer_column("label", ["1", "1.0", "0"]).values)) == ["1", "1", "0"]


@pytest.mark.parametrize(
    "cell",
    [
        "2011-10-18T21:53:25+01:00",
        "2011-10-18 21:53:25 +0100",
        "2011-10-18 21:53:25 UTC",
        "Tue, 18 Oct 2011 21:53:25 -0500",
        "Tue Oct 18 2011 21:53:25 GMT+0100 (Central European Time)",
        "18/Oct/2011:21:53:25 +0200",
        "October 18th, 2011 at 9:53 PM EST",
        "10/18/2011 9:53",
        "18-Oct-2011",
        "Oct 2011",
        "2011-10",
        "2011Q4",
        "20111018",
        "20111018.0",
        "20111018215325",
        "201110",
        "40834",
        "40834.5",
        "1318971205",
        "1318971205000",
        datetime.date(2011, 10, 18),
        pd.Timestamp("2011-10-18 21:53", tz="Europe/Paris"),
    ],
)
def test_to_numbers_gives_year(cell):
    column = infer_column("date", [cell, "NA"])
    assert column.kind is ColumnKind.DATE
    assert column.to_numbers() == [2011, None]


@pytest.mark.parametrize("cells", [["40834", "52000"], ["20111018", "20111340"]])
def test_infer_column_keeps_numbers_that_are_not_dates(cells):
    assert infer_column("income", cells).kind is ColumnKind.NUMBER


@pytest.mark.parametrize(
    ("cells", "expression", "cause"),
    [
        (["1,234", "12"], "date>100", "decimal comma"),
        (["01/02/2024", "03/01/2024"], "date>2024-01-15", "day first"),
        (["1.234", "950"], "date>100", "decimal comma"),
        (["14257", "18323"], "date>=1945", "Excel serial"),
        (["3/4/45"], "date>=1945", "two-digit year"),
        (["13/01/2024", "01/13/2024"], "date>2000", "no one number or date format"),
    ],
)
def test_filter_rejects_ambiguous_column(cells, expression, cause):
    with pytest.raises(cs.DataError, match=f"ambiguous.*{cause}"):
        select_rows("date", cells, expression)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("date=2015", [1, 2]),
        ("date<=2015-06", [0, 1]),
        ("date=2015-06-30", [1]),
        ("date>30/06/2015", [2]),
        ("date>2015-06-30 12:00", [1, 2]),
        ("date>2015-07-01T00:00Z", [1, 2]),
        ("date=NA", [3]),
    ],
)
def test_filter_compares_dates_at_operand_precision(expression, expected):
    cells = ["2014-12-31T23:30-05:00", "2015-06-30T22:00-05:00", "2015-07-01 08:00", "NA"]
    assert select_rows("date", cells, expression) == expected


def test_filter_accepts_ambiguity_that_does_not_affect_result():
    assert select_rows("date", ["01/02/2024", "03/04/2019"], "date>2020") == [0]


def test_filter_keeps_type_of_whole_column():
    assert select_rows("date", ["13/02/2023", "01/02/2024", "02/01/2024"], "date>2023", "date>2024-01-15") == [1]


def test_filter_orders_zero_padded_numbers():
    assert select_rows("month", ["01", "09", "10"], "month>2") == [1, 2]


def test_filter_passes_typed_values_to_predicate():
    corpus = cs.Corpus.from_texts(["a", "b"], metadata={"date": ["4 March 1950", "5 May 1951"]})
    assert list(corpus.filter(date=lambda date: date.month == 5)) == [["b"]]


def test_groups_treat_r_na_as_missing(cases):
    corpus = cs.Corpus(cases / "reported" / "table_r_missing_value.csv", text_column="text")
    assert list(corpus.groups("party")) == ["Blue", "Red", None]


def test_groups_sort_dates_chronologically():
    corpus = cs.Corpus.from_texts(["a", "b"], metadata={"date": ["April 1, 1950", "March 4, 1950"]})
    assert list(pickle.loads(pickle.dumps(corpus)).groups("date")) == ["March 4, 1950", "April 1, 1950"]


@pytest.mark.parametrize("variant", ["Re-publican", "Republcan", "Républican"])
def test_groups_warn_of_similar_values(caplog, variant):
    infer_column("party", ["Republican", variant, "Whig"]).group_rows()
    assert f"'Republican' and {variant!r}" in caplog.text


def test_groups_ignore_punctuation_after_final_letter():
    groups = infer_column("x", ["Red", "Red.", "red,", "Red", ",", ";"]).group_rows()
    assert groups == {",": [4], ";": [5], "Red": [0, 1, 2, 3]}


def test_groups_do_not_warn_of_distinct_values(caplog):
    infer_column("x", ["Austria", "Australia", "male", "female", "Condition A", "Condition B", "A", "A-"]).group_rows()
    assert not caplog.text


def test_filter_rejects_ambiguous_date_operand():
    with pytest.raises(cs.UsageError, match="unambiguous date"):
        select_rows("date", ["2024-01-15"], "date>01/02/2024")


def test_groups_sort_numbers_among_text():
    assert list(infer_column("x", ["10", "other", "2", "2.0", "2"]).group_rows()) == ["2", "10", "other"]


@pytest.mark.parametrize("cell", ["19390100", "390112", "12011939"])
def test_filter_rejects_unknown_numeric_date(cell):
    with pytest.raises(cs.DataError, match=cell):
        select_rows("date", ["19500301", cell], "date>=1945")


def test_filter_accepts_years_among_compact_dates():
    assert select_rows("date", ["1970", "19500301"], "date<1960") == [1]
