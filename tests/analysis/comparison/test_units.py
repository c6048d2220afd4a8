import compsem as cs
import pytest
from support.topic_texts import SWAP, generate_documents, get_significant_words


def generate_paragraphs(speech_count=24, swapping_count=4):
    """Return `(text, party, speech)` rows. Some speeches of party a swap two words, which is no party difference."""
    rows = []
    for party in "ab":
        for number in range(speech_count):
            speech = f"{party}{number}"
            swap = SWAP if party == "a" and number < swapping_count else None
            rows += [(text, party, speech) for text in generate_documents(12, speech, swap)]
    return rows


@pytest.fixture(params=["table", "files"])
def compare_speeches(request, write_file, tmp_path):
    """Compare the parties of some rows, saved as one table or as one file per speech."""

    def compare_table(rows, **options):
        path = write_file("table.csv", "\n".join(map(",".join, [("text", "party", "speech"), *rows])))
        return cs.compare(cs.Corpus(path, text_column="text"), by="party", dim=10, **options)

    def compare_files(rows, **options):
        for party, speech in {(party, speech) for _, party, speech in rows}:
            write_file(f"{party}/{speech}.txt", "\n".join(text for text, _, name in rows if name == speech))
        return cs.compare({party: cs.Corpus(tmp_path / party, documents="line") for party in "ab"}, dim=10, **options)

    return compare_table if request.param == "table" else compare_files


@pytest.mark.parametrize(("speech_count", "swapping_count"), [(6, 3), (10, 4), (19, 4), (24, 4)])
def test_paragraphs_of_one_text_are_resampled_together(compare_speeches, caplog, speech_count, swapping_count):
    rows = generate_paragraphs(speech_count, swapping_count)
    comparison = compare_speeches(rows)
    assert comparison.settings["units"] == {"a": speech_count, "b": speech_count}
    assert not get_significant_words(comparison)
    assert "count as independent" not in caplog.text
    assert {"t0w1", "t5w2"} & get_significant_words(compare_speeches(rows, cluster="none"))


@pytest.mark.parametrize("speech_count", [2, 3, 5])
def test_too_few_texts_are_refused_with_a_remedy(compare_speeches, speech_count):
    rows = generate_paragraphs(speech_count)
    with pytest.raises(cs.DataError, match=f"'a' has {speech_count} texts.*--cluster none"):
        compare_speeches(rows)
    assert "cannot be generalized" in compare_speeches(rows, cluster="none", min_count=5, min_documents=3).verdict


def test_two_single_texts_are_compared_by_passage(compare_speeches):
    rows = [(text, "a", "a0") for text in generate_documents(300, 1)]
    rows += [(text, "b", "b0") for text in generate_documents(80, 2, SWAP)]
    comparison = compare_speeches(rows)
    assert comparison.settings["units"] == {"a": 100, "b": 80}
    assert comparison["t0w1"].significant
    assert "It cannot show" in comparison.verdict
    assert "It cannot show" in comparison.to_html()


def test_binned_column_identifies_texts():
    texts, _, speeches = zip(*generate_paragraphs(10), strict=True)
    years = [(1900 if speech[0] == "a" else 1910) + int(speech[1:]) for speech in speeches]
    comparison = cs.compare(cs.Corpus.from_texts(texts, metadata={"year": years}), by="year", bins=10, dim=10)
    assert comparison.settings["units"] == {"1900–1909": 10, "1910–1919": 10}


def test_paragraph_numbers_do_not_hide_texts():
    texts, parties, speeches = zip(*generate_paragraphs(10), strict=True)
    metadata = {"party": parties, "speech": speeches, "paragraph": [*range(1, 13)] * 20, "id": range(240)}
    comparison = cs.compare(cs.Corpus.from_texts(texts, metadata=metadata), by="party", dim=10)
    assert comparison.settings["units"] == {"a": 10, "b": 10}


def test_cyclic_column_is_not_a_paragraph_number():
    metadata = {"party": ["a"] * 60 + ["b"] * 60, "month": [*range(1, 13)] * 10, "id": range(120)}
    comparison = cs.compare(cs.Corpus.from_texts(generate_documents(120, 0), metadata=metadata), by="party", dim=10)
    assert comparison.settings["units"] == {"a": 60, "b": 60}


def test_covariate_does_not_identify_texts(caplog):
    metadata = {"party": ["a"] * 60 + ["b"] * 60, "region": ["north", "south"] * 60}
    comparison = cs.compare(cs.Corpus.from_texts(generate_documents(120, 0), metadata=metadata), by="party", dim=10)
    assert comparison.settings["units"] == {"a": 60, "b": 60}
    assert "many rows agree in region" in caplog.text


def test_cluster_column_separates_speaker_from_group(write_file):
    rows = ["text,party,speaker"]
    for party in "ab":
        for number in range(8):
            swap = SWAP if party == "a" and number < 2 else None
            rows += [f"{text},{party},{party}{number}" for text in generate_documents(60, f"{party}{number}", swap)]
    corpus = cs.Corpus(write_file("table.csv", "\n".join(rows)), text_column="text")
    assert "t0w1" in get_significant_words(cs.compare(corpus, by="party", cluster="none", dim=10))
    assert not get_significant_words(cs.compare(corpus, by="party", cluster="speaker", dim=10))


@pytest.fixture
def corpus_with_ids():
    texts, parties, speeches = zip(*generate_paragraphs(), strict=True)
    metadata = {"party": parties, "id": range(len(texts)), "speech": speeches, "gaps": [None, *speeches[1:]]}
    return cs.Corpus.from_texts(texts, metadata=metadata)


def test_column_nested_in_groups_is_default_cluster(corpus_with_ids):
    comparison = cs.compare(corpus_with_ids, by="party", dim=10)
    assert comparison.settings["cluster"] == "speech"
    assert comparison.shifts == cs.compare(corpus_with_ids, by="party", cluster="speech", dim=10).shifts


@pytest.mark.parametrize(("name", "values"), [("speaker", list("abcdef")), ("year", range(1900, 1920))])
def test_nested_column_that_cannot_be_clusters_gives_a_warning(caplog, name, values):
    metadata = {"party": ["a"] * 60 + ["b"] * 60, "id": range(120)}
    metadata[name] = [value for value in values for _ in range(120 // len(values))]
    comparison = cs.compare(cs.Corpus.from_texts(generate_documents(120, 0), metadata=metadata), by="party", dim=10)
    assert comparison.settings["units"] == {"a": 60, "b": 60}
    assert f"share their {name} count as independent" in caplog.text


@pytest.mark.parametrize("bins", [1945, [1945]])
def test_single_year_in_bins_is_a_cut_point(bins):
    corpus = cs.Corpus.from_texts(generate_documents(120, 0), metadata={"year": range(1880, 2000)})
    assert cs.compare(corpus, by="year", bins=bins, dim=10).groups == ["1880–1944", "1945–1999"]


def test_cluster_column_rejects_missing_values(corpus_with_ids):
    with pytest.raises(cs.DataError, match="1 of 288 documents of a group have no gaps"):
        cs.compare(corpus_with_ids, by="party", cluster="gaps")
