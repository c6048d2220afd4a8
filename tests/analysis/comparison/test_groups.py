import compsem as cs
import numpy as np
import pytest
from compsem.analysis.comparison.groups import split_groups
from compsem.analysis.comparison.labels import shorten_paths
from support.topic_texts import generate_documents


class CountingTexts:
    """Texts that count how many of them were read."""

    def __init__(self, texts):
        self.texts = texts
        self.read_count = 0

    def __iter__(self):
        for text in self.texts:
            self.read_count += 1
            yield text


def test_bins_use_the_year_of_a_date_with_a_utc_offset(cases):
    corpus = cs.Corpus(cases / "reported/metadata_utc_offset.csv", text_column="text")
    assert list(split_groups(corpus, None, "date", 10).bin_ranges.values()) == [(2010, 2020), (2020, 2030)]


def test_bins_are_named_by_the_years_that_they_hold():
    corpus = cs.Corpus.from_texts(["a"] * 5, metadata={"year": [1946, 1948, 1950, 2020, 2024]})
    assert list(split_groups(corpus, None, "year", 10).corpora) == ["1946–1948", "1950", "2020–2024"]
    assert list(split_groups(corpus, None, "year", [1900, 2000, 2100]).corpora) == ["1946–1950", "2020–2024"]


@pytest.mark.parametrize("reference", ["2020–2024", "2020-2024", "2020–2029", 2027])
def test_find_group_accepts_a_name_or_a_year(reference):
    grouping = split_groups(cs.Corpus.from_texts(["a"] * 3, metadata={"year": [1946, 2020, 2024]}), None, "year", 10)
    assert grouping.find_group(reference, list(grouping.corpora)) == "2020–2024"


def test_missing_value_is_not_a_group(cases, caplog):
    corpus = cs.Corpus(cases / "reported/table_r_missing_value.csv", text_column="text")
    assert list(split_groups(corpus, None, "party", None).corpora) == ["Blue", "Red"]
    assert "1 documents have no party" in caplog.text


def test_bins_of_fractions_are_labeled_by_their_edges():
    corpus = cs.Corpus.from_texts(["a", "b"], metadata={"toxicity": ["1.2e-05", "0.75"]})
    assert list(split_groups(corpus, None, "toxicity", [0, 0.5, 1]).corpora) == ["0–0.5", "0.5–1"]


def test_small_group_is_left_out(caplog):
    texts = generate_documents(123, 0)
    metadata = {"year": [1900] * 60 + [1955] * 3 + [2000] * 60, "id": range(123)}
    corpus = cs.Corpus.from_texts(texts, metadata=metadata)
    comparison = cs.compare(corpus, by="year", bins=np.arange(1900, 2051, 50), dim=10)
    assert comparison.groups == ["1900", "2000"]
    assert "'1955' has 3 documents" in caplog.text

    expected = cs.compare(corpus.filter(year=[1900, 2000]), by="year", bins=50, dim=10)
    assert comparison.shifts == expected.shifts
    assert comparison.summary.tokens == expected.summary.tokens

    lines = comparison.details("t0w1")["t0w1"]["2000"].lines
    assert [line.source for line in lines] == [f"2000, {63 + line.document}" for line in lines]
    assert all("t0w1" in texts[63 + line.document].split() for line in lines)
    assert lines[-1].document - lines[0].document > 20


def test_leaving_out_a_group_reads_the_text_once():
    sources = {size: CountingTexts(generate_documents(size, size)) for size in (60, 3, 70)}
    corpora = {size: cs.Corpus.from_texts(texts) for size, texts in sources.items()}
    sources[60].read_count = 0
    cs.compare(corpora, dim=10)
    assert sources[60].read_count == 60


@pytest.mark.parametrize(
    ("suffixes", "expected"),
    [
        (["old/", "new"], ["old", "new"]),
        (["1990/texts", "2020/texts"], ["1990/texts", "2020/texts"]),
        (["old/*.txt", "new/*.txt"], ["old/*.txt", "new/*.txt"]),
        (["old", "old/"], ["old (1)", "old (2)"]),
    ],
)
def test_shorten_paths_keeps_the_distinguishing_suffix(tmp_path, suffixes, expected):
    assert shorten_paths([f"{tmp_path}/{suffix}" for suffix in suffixes]) == expected


def test_shorten_paths_keeps_other_labels():
    assert shorten_paths(["/r/politics", "old/", "Red"]) == ["/r/politics", "old/", "Red"]
