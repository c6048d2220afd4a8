"""Files of rated word pairs."""

import pytest
from compsem.evaluate.datasets.ratings import read_ratings


@pytest.mark.parametrize(
    "text",
    [
        "cup mug 7.5\ncup jug 2\n",
        "cup-n  mug-n  7,5\rcup-n  jug-v  2",
        'My ratings, 2020\n\n"Word 1","Word 2","Human (mean)"\n"cup","mug","7,5"\n,,\n"cup","jug","2"\n',
        "Word 1 Word 2 Human (mean)\ncup mug 7.5\ncup jug 2\n",
        "score,word1,word2\n７．５,cup,mug\n2,cup,jug\n",
        "sep=;\nw1;w2;wert;\ncup ; mug ; 7,5;\ncup;jug;2;\n",
        ",word1,word2,similarity\n0,cup,mug,7.5\n1,cup,jug,2\n",
        "word1\tword2\tPOS\tconc\tSimLex999\ncup\tmug\tN\t1\t7.5\ncup\tjug\tN\t4\t2\n",
        "Word 1\tWord 2\tHuman (mean)\t1\t2\t3\t\ncup\tmug\t7.5\t7\t8\t7\t\ncup\tjug\t2\t1\t2\t3\t\n",
    ],
)
def test_read_ratings_accepts_format_variants(write_file, text):
    assert read_ratings(write_file("ratings", text)) == [("cup", "mug", 7.5), ("cup", "jug", 2)]


def test_read_ratings_uses_named_column(write_file):
    assert read_ratings(write_file("ratings", "a,b,day,night\ncup,mug,1,2\n"), "Night") == [("cup", "mug", 2)]


@pytest.mark.parametrize(
    ("name", "pair_count", "first_rating"),
    [
        ("wordsim353/combined.tab", 353, ("love", "sex", 6.77)),
        ("wordsim353/combined.csv", 353, ("love", "sex", 6.77)),
        ("wordsim353/set1.tab", 153, ("love", "sex", 6.77)),
        ("simlex999/SimLex-999.txt", 999, ("old", "new", 1.58)),
        ("men/MEN_dataset_lemma_form.dev", 2000, ("berry", "seed", 37)),
        ("men/MEN_dataset_natural_form_full", 3000, ("sun", "sunlight", 50)),
    ],
)
def test_read_ratings_reads_published_file(data, name, pair_count, first_rating):
    ratings = read_ratings(data / "lexical" / name)
    assert len(ratings) == pair_count
    assert ratings[0] == first_rating
