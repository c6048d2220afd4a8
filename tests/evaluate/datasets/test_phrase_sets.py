"""Files of rated and labeled phrases, as people save them."""

import compsem as cs
import pytest
from compsem.evaluate.datasets.phrase_sets import read_compounds, read_labels, read_pairs

ROWS = [["old", "dog", "young", "cat", "2.5"], ["red", "car", "old", "dog", "7"]]
HEADER = ["phrase1_word1", "phrase1_word2", "phrase2_word1", "phrase2_word2", "Rating"]
PAIRS = [(("old", "dog"), ("young", "cat"), 2.5), (("red", "car"), ("old", "dog"), 7)]


def format_table(rows, delimiter):
    return "".join(delimiter.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        format_table([HEADER, *ROWS], "\t"),
        format_table([HEADER, *ROWS], " "),
        "\ufeff" + format_table([HEADER, *ROWS, [""] * 5], ",").replace("\n", "\r\n"),
        format_table([["My ratings"], [], HEADER, *ROWS], ";").replace(".", ","),
        format_table([["id", *HEADER], *([str(number), *row] for number, row in enumerate(ROWS))], ","),
        "2.5\told dog\tyoung cat\n7\tred car\told dog",
        "old dog\tyoung cat\t2.5\nred car\told dog\t7",
        '"old dog","young cat",2.5\n"red car","old dog",7',
    ],
)
def test_read_pairs_accepts_format_variants(write_file, text):
    assert read_pairs(write_file("pairs.txt", text)) == {None: PAIRS}


def test_read_pairs_requires_layout_for_four_words_without_header(write_file):
    path = write_file("pairs.txt", format_table(ROWS, " "))
    with pytest.raises(cs.DataError, match="--layout"):
        read_pairs(path)
    assert read_pairs(path, "pairs") == {None: PAIRS}
    pair = read_pairs(path, "landmarks")["subject_verb_object"][0]
    assert pair.first == ("dog", "old", "young")
    assert pair.second == ("dog", "cat", "young")


def test_read_pairs_reports_line_of_invalid_rating(write_file):
    with pytest.raises(cs.DataError, match="line 4"):
        read_pairs(write_file("pairs.txt", format_table([HEADER, *ROWS, ["a", "b", "c", "d", "high"], *ROWS], "\t")))


def test_read_compounds_uses_last_rating(write_file):
    assert read_compounds(write_file("c.csv", "compound,compositionality\nred tape,0.5\n")) == {("red", "tape"): 0.5}
    assert read_compounds(write_file("c.tsv", "red\ttape\t1\t2\t0.5\n")) == {("red", "tape"): 0.5}


def test_read_labels_strips_part_of_speech_suffixes(write_file):
    labels = write_file("l.csv", "Adjective;Noun;Metaphorical?;count\nbright_j;idea_n;Y;20\nbright_j;lamp_n;n;3\n")
    assert read_labels(labels) == {"all": [(("bright", "idea"), True), (("bright", "lamp"), False)]}


def test_read_pairs_selects_and_orders_columns_by_name(write_file):
    text = "rating,phrase2,phrase1,checked by\n5,new cat,old dog,me\n"
    assert read_pairs(write_file("pairs.csv", text)) == {None: [(("old", "dog"), ("new", "cat"), 5)]}
    with pytest.raises(cs.DataError, match="line 3"):
        read_pairs(write_file("pairs.csv", text + "4,big old dog,new cat,me\n"))


def test_read_compounds_ignores_empty_column(write_file):
    assert read_compounds(write_file("c.tsv", "red\ttape\t\t1\t2\t0.5\n")) == {("red", "tape"): 0.5}


@pytest.mark.parametrize(
    "text",
    [
        "adjective,noun,metaphorical\nbright,idea,y\nbright,lamp,n\n",
        "bright,idea,metaphorical\nbright,lamp,literal\n",
    ],
)
def test_read_labels_tells_column_name_from_label(write_file, text):
    assert read_labels(write_file("labels.csv", text)) == {
        "all": [(("bright", "idea"), True), (("bright", "lamp"), False)]
    }
