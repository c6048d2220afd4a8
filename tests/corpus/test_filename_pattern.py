import compsem as cs
import pytest
from compsem.cli.corpus_options import ReadingOptions
from compsem.corpus.readers.filename_pattern import FilenamePattern

PATTERN = "{country}_{session}_{year}.txt"
SPEAKERS = """Year,Session,ISO Code,Country,Speaker
1946,1,FRA,France,Bidault
1947,2,FRA,France,Bidault
1947,2,IND,India,Pandit
1947,2,IND,India ,Menon
1948,3,IND,India,Pandit
"""


@pytest.fixture
def speeches(write_file, tmp_path):
    for name in ("FRA_01_1946", "FRA_02_1947", "IND_02_1947", "PER_02_1947"):
        write_file(f"TXT/{name}.txt", name[:3])
    return tmp_path / "TXT"


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("{city}_{year}.txt", "/a/new_york_1990.TXT", {"city": "new_york", "year": "1990"}),
        ("{year}_{title}", "/a/1990_on_salt.txt.gz", {"year": "1990", "title": "on_salt"}),
        (
            "{party}/*-{year:4d}{month:2d}.txt",
            "/a/Whig/x-y-199001.txt",
            {"party": "Whig", "year": "1990", "month": "01"},
        ),
        ("{party:[A-Z]{3}}_{name}.txt", "/SPD_von_Oertzen.txt", {"party": "SPD", "name": "von_Oertzen"}),
        ("{year}/{ISO Code}_{year}.txt", "/1990/FRA_1990.txt", {"year": "1990", "ISO Code": "FRA"}),
        ("{year}/{country}_{year}.txt", "/1991/FRA_1990.txt", None),
    ],
)
def test_parse_extracts_fields(pattern, path, expected):
    assert FilenamePattern(pattern).parse(path) == expected


def test_parse_refuses_ambiguous_name():
    with pytest.raises(cs.DataError, match="ambiguous"):
        FilenamePattern("{party}_{name}.txt").parse("/SPD_von_Oertzen.txt")


@pytest.mark.parametrize("pattern", ["*.txt", "{year.txt", "{year:(}.txt", 3])
def test_invalid_pattern_is_usage_error(pattern):
    with pytest.raises(cs.UsageError, match="filename_pattern"):
        FilenamePattern(pattern)


def test_fields_are_typed_metadata(speeches):
    corpus = cs.Corpus(speeches, filename_pattern=PATTERN)
    assert corpus.metadata["session"] == [1, 2, 2, 2]
    assert list(corpus.filter(year=1947, country=["FRA", "PER"])) == [["fra"], ["per"]]


def test_unmatched_name_is_refused_or_skipped(speeches, write_file, caplog):
    write_file("TXT/notes.md", "note")
    assert len(list(cs.Corpus(speeches, filename_pattern=PATTERN))) == 4
    assert "notes.md" in caplog.text
    write_file("TXT/README.txt", "note")
    with pytest.raises(cs.DataError, match=r"README\.txt: the name does not match"):
        cs.Corpus(speeches, filename_pattern=PATTERN)
    summary = cs.count(cs.Corpus(speeches, filename_pattern=PATTERN, on_error="skip"), min_count=1).summary
    assert summary.files == 4
    assert summary.problems == ("README.txt: the name does not match filename_pattern",)


@pytest.mark.parametrize(
    "key_column",
    [
        None,
        "ISO Code",
        ["ISO Code", "Year"],
        ["country=ISO Code", "session=Session"],
        {"country": "iso code", "year": "Year"},
    ],
)
def test_table_joins_on_several_columns(speeches, write_file, caplog, key_column):
    table = write_file("speakers.csv", SPEAKERS)
    metadata = cs.Corpus(speeches, filename_pattern=PATTERN, metadata=table, key_column=key_column).metadata
    assert metadata["Speaker"] == ["Bidault", "Bidault", None, None]
    assert metadata["Country"] == ["France", "France", "India", None]
    assert metadata["year"] == [1946, 1947, 1947, 1947]
    assert "conflicting rows for 1 records" in caplog.text
    assert "no row for 1 records" in caplog.text


def test_table_joins_on_one_field_by_its_values(speeches):
    blocs = {"code": ["ind", "fra"], "rank": [1, 2], "bloc": ["South", "West"]}
    assert cs.Corpus(speeches, filename_pattern=PATTERN, metadata=blocs).column("bloc") == [
        "West",
        "West",
        "South",
        None,
    ]


def test_ambiguous_or_absent_key_is_refused(speeches):
    with pytest.raises(cs.DataError, match="country=sender or country=receiver"):
        cs.Corpus(speeches, filename_pattern=PATTERN, metadata={"sender": ["FRA", "IND"], "receiver": ["IND", "FRA"]})
    with pytest.raises(cs.DataError, match="no column"):
        cs.Corpus(speeches, filename_pattern=PATTERN, metadata={"code": ["USA"]})
    with pytest.raises(cs.DataError, match="filename_pattern"):
        cs.Corpus(speeches, metadata={"code": ["FRA"], "year": [1946]}, key_column=["code", "year"])


def test_reading_options_pass_pattern_and_keys(speeches, write_file):
    options = ReadingOptions(
        filename_pattern=PATTERN,
        metadata=str(write_file("speakers.csv", SPEAKERS)),
        key_column=["country=ISO Code", "Year"],
        where=["Speaker=Bidault", "year>1946"],
    )
    assert list(options.open([str(speeches)])) == [["fra"]]


def test_on_error_skip_applies_to_metadata(speeches, write_file):
    table = write_file("meta.csv", "file,bloc\nFRA_01_1946,West\nFRA_02_1947,West,x\nIND_02_1947,A\nIND_02_1947,B\n")
    with pytest.raises(cs.DataError, match="line 3"):
        cs.Corpus(speeches, metadata=table)
    corpus = cs.Corpus(speeches, metadata=table, on_error="skip")
    assert corpus.metadata["bloc"] == ["West", None, None, None]
    assert cs.count(corpus, min_count=1).summary.problems == (
        "meta.csv, line 3: the row has the wrong number of cells",
    )
