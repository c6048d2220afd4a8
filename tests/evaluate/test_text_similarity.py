import json

import compsem as cs
import numpy as np
import pytest
from compsem.cli.app import make_app
from compsem.evaluate.datasets.detection import detect_task
from compsem.evaluate.datasets.sentence_pairs import read_sentence_pairs
from scipy.stats import spearmanr
from typer.testing import CliRunner

FIRST = '"Yes, the dog ran'
SECOND = "A cat sat; it slept."
QUOTED = '"""Yes, the dog ran"'


@pytest.fixture(scope="module")
def pairs(topics):
    return [(topics[index], topics[index + 50], index % 6) for index in range(30)]


@pytest.mark.parametrize(
    "content",
    [
        f"news\tMSR\t2015\t0007\t2.5\t{FIRST}\t{SECOND}\n" * 2 + f"news\tMSR\t2015\t7\t2.5\t{FIRST}\t{SECOND}\turl\n",
        f"pair_ID\tsentence_A\tsentence_B\trelatedness_score\tlabel\n1\t{FIRST}\t{SECOND}\t2.5\tNEUTRAL\n",
        f"1\t{QUOTED}\t{SECOND}\t2.5\r\n",
        f"{QUOTED},{SECOND},2.5\n",
        f'\ufeffTitle\n\nscore;a;b\n2,5;{QUOTED};"{SECOND}"\n;;\n',
        f"1\t{QUOTED}\t{SECOND}\t\t2.5\n",
    ],
    ids=["STS", "SICK", "numbered", "comma", "spreadsheet", "empty column"],
)
def test_read_sentence_pairs_accepts_layouts(write_file, content):
    path = write_file("pairs", content)
    assert set(read_sentence_pairs(path)) == {(FIRST, SECOND, 2.5)}
    assert detect_task(path, None, None, "utf-8") == "sentences"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ('"A man\tsings."\tHe is singing.', ("A man\tsings.", "He is singing.")),
        ('"A man sings.\tHe is singing."', ('"A man sings.', 'He is singing."')),
    ],
    ids=["tab inside quotes", "unmatched quotes"],
)
def test_read_sentence_pairs_splits_quoted_tabs_by_row_width(write_file, cells, expected):
    path = write_file("pairs", f"1\t{SECOND}\t{SECOND}\n" * 2 + f"2.5\t{cells}\n")
    assert read_sentence_pairs(path)[-1] == (*expected, 2.5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"1.5\t{SECOND}\t{SECOND}\nNA\t{SECOND}\t{SECOND}\n2\t{SECOND}\t{SECOND}\n", "line 2: expected two sentences"),
        (f"1.5\t{SECOND}\t{SECOND}\t2.5\n", "which column is the rating"),
        (f"1\t{SECOND}\t{SECOND}\t\n2\t{SECOND}\t{SECOND}\t\n", "which column is the rating"),
        ("Just some text.\n", "no rated sentences"),
    ],
)
def test_read_sentence_pairs_reports_malformed_file(write_file, content, message):
    with pytest.raises(cs.DataError, match=message):
        read_sentence_pairs(write_file("pairs", content))


def test_sentence_similarity_correlates_cosines_of_embeddings(topic_space, pairs):
    first, second, ratings = zip(*pairs, strict=True)
    cosines = np.sum(topic_space.embed_texts(first) * topic_space.embed_texts(second), axis=1)
    score = cs.evaluate.sentence_similarity(topic_space, [*pairs, ("Unknown words.", first[0], 1)])
    assert score.spearman == pytest.approx(spearmanr(cosines, ratings).statistic)
    assert score.scored == len(pairs)
    assert score.missing == ["Unknown words."]


def test_evaluate_command_scores_sentences(topic_space, pairs, write_file, tmp_path):
    topic_space.save(tmp_path / "space")
    path = write_file("pairs.tsv", "".join(f"{rating}\t{first}\t{second}\n" for first, second, rating in pairs))
    arguments = ["evaluate", str(tmp_path / "space"), str(path), "--lexical", "--json"]
    (record,) = json.loads(CliRunner().invoke(make_app(["evaluate"]), arguments).stdout)
    first, second, ratings = zip(*pairs, strict=True)
    assert record["task"] == "sentences"
    assert record["spearman"] == pytest.approx(
        spearmanr(topic_space.score_text_pairs(first, second), ratings).statistic
    )
