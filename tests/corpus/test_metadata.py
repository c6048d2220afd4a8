import datetime
import pickle

import compsem as cs
import pandas as pd
import pytest

PARTIES = ["Green Party", " green  party", "ＧＲＥＥＮ PARTY", "Green Party", "Whig", "", "Whig"]
DATES = ["1901-03-04", "March 4, 1950", "12/03/1945", "n.d.", "1944", "1990", None]


@pytest.fixture
def talks(write_file):
    rows = [["text", "party", "date"], *zip("abcdefg", PARTIES, DATES, strict=True)]
    return write_file("talks.csv", pd.DataFrame(rows).to_csv(header=False, index=False))


def test_metadata_table_joins_directory(write_file, tmp_path, caplog):
    for name in ("a", "b", "sub/c"):
        write_file(f"texts/{name}.txt", f"word {name[-1]}")
    table = write_file("texts/meta.csv", "party;name;code\nRed;b;007\nBlue;A.txt;008\nRed;gone;009\n")
    with pytest.raises(cs.DataError, match=r"meta\.csv is a table"):
        cs.Corpus(tmp_path / "texts")
    corpus = cs.Corpus(tmp_path / "texts", metadata=table)
    assert corpus.metadata["party"] == ["Blue", "Red", None]
    assert corpus.metadata["code"] == ["008", "007", None]
    assert "c.txt" in caplog.text
    assert {party: list(group) for party, group in corpus.groups("party").items()} == {
        "Blue": [["word", "a"]],
        "Red": [["word", "b"]],
        None: [["word", "c"]],
    }
    with pytest.raises(cs.DataError, match="Blue"):
        corpus.filter(party="Green")
    with pytest.raises(cs.DataError, match="two rows"):
        cs.Corpus(tmp_path / "texts/sub", metadata={"file": ["c", "c"], "year": [1, 2]})
    with pytest.raises(cs.DataError, match="file names"):
        cs.Corpus(tmp_path / "texts/sub", metadata={"file": ["x"]})


def test_from_texts_accepts_metadata():
    corpus = cs.Corpus.from_texts(["a", "b", "c"], metadata={"year": [1, 2, 1]})
    assert list(corpus.filter(year=1)) == [["a"], ["c"]]
    with pytest.raises(cs.UsageError, match="3 texts"):
        cs.Corpus.from_texts(["a", "b", "c"], metadata={"year": [1]})


def test_filter_and_groups_ignore_case_and_spacing(talks, caplog):
    corpus = cs.Corpus(talks, text_column="text")
    groups = {name: list(group) for name, group in corpus.groups("party").items()}
    assert groups == {"Green Party": [["a"], ["b"], ["c"], ["d"]], "Whig": [["e"], ["g"]], None: [["f"]]}
    assert list(corpus.filter(party=["green party", "Whigs"])) == groups["Green Party"]
    assert "Did you mean 'Whig'" in caplog.text
    with pytest.raises(cs.UsageError, match="one string"):
        corpus.groups(["party", "date"])


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [(["party!=whig"], "abcdf"), (["party!="], "abcdeg"), (["date>=1945", "date!=n.d.", "date<1990"], "bc")],
)
def test_where_accepts_bounds_and_exclusions(talks, run_cli, tmp_path, conditions, expected):
    options = ["--text-column", "text", "--min-count", 1, *(f"--where={condition}" for condition in conditions)]
    run_cli("count", talks, "-o", "c", *options)
    assert cs.load(tmp_path / "c").rows.words == list(expected)


def test_where_bound_names_invalid_cell(talks, run_cli):
    assert (
        '"date!=n.d."' in run_cli("count", talks, "-o", "c", "--text-column", "text", "--where=date>1", code=1).stderr
    )


def test_groups_keep_order_of_categories():
    frame = pd.DataFrame({"text": list("abc"), "era": pd.cut([3, 1, 2], 3, labels=["early", "middle", "late"])})
    corpus = pickle.loads(pickle.dumps(cs.Corpus(frame, text_column="text")))
    assert list(corpus.groups("era")) == ["early", "middle", "late"]


@pytest.mark.parametrize(("names", "years"), [(["a.txt", "A.txt"], [1, 1]), (["a.txt", "a"], [1, 2])])
def test_metadata_table_warns_of_repeated_file(write_file, caplog, names, years):
    corpus = cs.Corpus(write_file("a.txt", "word"), metadata={"file": names, "year": years})
    assert "twice" in caplog.text
    assert corpus.metadata["year"] == [1]


def test_metadata_table_is_typed_before_join(write_file):
    metadata = {"file": ["a", "absent"], "date": ["01/02/2024", "13/02/2024"]}
    corpus = cs.Corpus(write_file("a.txt", "word"), metadata=metadata)
    assert corpus.get_typed_column("date").values == [datetime.date(2024, 2, 1)]
