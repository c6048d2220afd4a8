import json

import compsem as cs
import numpy as np
import pytest
from compsem.cli.app import make_app
from scipy import stats

POSITIVE = ["t0w0", "t0w1", "t0w2", "t0w3"]
NEGATIVE = ["t1w0", "t1w1", "t1w2", "t1w3"]


def get_unit_vectors(space, words):
    vectors = space[words].astype(np.float64)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def compute_plain_score(space, word, positive_words, negative_words):
    direction = get_unit_vectors(space, positive_words).mean(0) - get_unit_vectors(space, negative_words).mean(0)
    return get_unit_vectors(space, [word])[0] @ direction / np.linalg.norm(direction)


def omit_index(words, index):
    return words[:index] + words[index + 1 :]


@pytest.fixture(scope="module")
def axis(topic_space):
    return topic_space.build_axis(POSITIVE, NEGATIVE)


def test_score_words_equals_plain_cosine(topic_space, axis):
    expected = [compute_plain_score(topic_space, word, POSITIVE, NEGATIVE) for word in topic_space]
    np.testing.assert_allclose(axis.score_words(topic_space.words), expected, atol=1e-5)


def test_score_words_raises_or_gives_nan_for_unknown_word(axis):
    with pytest.raises(cs.UnknownWordError):
        axis.score_words(["absent"])
    assert np.isnan(axis.score_words(["t0w9", "absent"], on_unknown="nan")).tolist() == [False, True]


@pytest.mark.parametrize("paired", [False, True])
def test_estimate_words_equals_plain_jackknife(topic_space, paired):
    indices = range(len(POSITIVE))
    if paired:
        strata = [[(omit_index(POSITIVE, index), omit_index(NEGATIVE, index)) for index in indices]]
    else:
        strata = [
            [(omit_index(POSITIVE, index), NEGATIVE) for index in indices],
            [(POSITIVE, omit_index(NEGATIVE, index)) for index in indices],
        ]
    variance = sum(3 * np.var([compute_plain_score(topic_space, "t0w9", *poles) for poles in row]) for row in strata)
    (score,) = topic_space.build_axis(POSITIVE, NEGATIVE, paired=paired).estimate_words(["t0w9"]).scores
    assert score.high - score.score == pytest.approx(stats.t.ppf(0.975, 3) * np.sqrt(variance), rel=1e-2)


def test_estimate_words_has_no_interval_for_single_word_pole(topic_space):
    assert topic_space.build_axis(["t0w0"], NEGATIVE).estimate_words(["t0w9"]).scores[0].low is None


def test_build_axis_names_missing_words_and_drops_their_pairs(topic_space, caplog):
    axis = topic_space.build_axis(["absent", "T0W1"], ["t1w0", "t1w1"], paired=True)
    assert axis.missing_words == ["absent"]
    assert axis.positive_words == ["t0w1"]
    assert axis.negative_words == ["t1w1"]
    assert "'absent'" in caplog.text


@pytest.mark.parametrize(
    ("positive_words", "options", "message"),
    [
        ("t0w0", {}, "list of words"),
        ([], {}, "is empty"),
        (["absent"], {}, "No word of positive_words"),
        (NEGATIVE, {}, "same mean"),
        (["t0w0"], {"paired": True}, "same length"),
    ],
)
def test_build_axis_rejects_invalid_poles(topic_space, positive_words, options, message):
    with pytest.raises(cs.CompsemError, match=message):
        topic_space.build_axis(positive_words, NEGATIVE, **options)


def test_score_texts_is_on_scale_of_words(axis):
    scores = axis.score_texts(["T0w9, absent!", "t0w9 t1w9", "t1w9", "absent", ""])
    np.testing.assert_allclose(scores[[0, 2]], axis.score_words(["t0w9", "t1w9"]), atol=1e-5)
    assert scores[0] > scores[1] > scores[2]
    assert np.isnan(scores[3:]).all()


def test_expand_dictionary_ranks_by_cosine_with_centroid(topic_space):
    centroid = get_unit_vectors(topic_space, POSITIVE).mean(0)
    cosines = get_unit_vectors(topic_space, topic_space.words) @ centroid
    ranking = [topic_space.words[index] for index in np.argsort(-cosines) if topic_space.words[index] not in POSITIVE]
    expanded = topic_space.expand_dictionary([*POSITIVE, "absent"], k=5, exclude=ranking[:1])
    assert [word for word, _ in expanded] == ranking[1:6]


@pytest.fixture
def run_command(topic_space, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    topic_space.save("s")

    def run_command(command):
        make_app(command.split())([*command.split(), "--json"], standalone_mode=False)
        return json.loads(capsys.readouterr().out)

    return run_command


def test_axis_command_scores_words_of_lists_and_files(run_command, write_file, axis):
    write_file("negative.txt", "\n".join(NEGATIVE))
    command = f"axis s t0w9 t1w9 --positive-words {','.join(POSITIVE)} --negative-words negative.txt --csv out.csv"
    run_command(command)
    assert run_command(command)["scores"] == axis.estimate_words(["t0w9", "t1w9"]).rows()


def test_axis_command_shows_both_ends_or_scores_files(run_command, write_file):
    write_file("pairs.csv", "".join(f"{first},{second}\r\n" for first, second in zip(POSITIVE, NEGATIVE, strict=True)))
    write_file("texts/first.txt", "t0w9\nt0w8")
    write_file("texts/second.txt", "t1w9")
    ends = run_command("axis s --pairs pairs.csv -k 2")["scores"]
    assert [row["word"][:2] for row in ends] == ["t0", "t0", "t1", "t1"]
    texts = run_command("axis s --pairs pairs.csv --texts texts --documents file")["scores"]
    assert {row["text"]: row["score"] > 0 for row in texts} == {"first.txt": True, "second.txt": False}


def test_expand_command_equals_call(run_command, topic_space):
    rows = run_command("expand s t0w0 t0w1 -k 3")
    assert [(row["word"], row["cosine"]) for row in rows] == topic_space.expand_dictionary(POSITIVE[:2], 3)


def test_associate_command_names_missing_words(run_command):
    result = run_command(
        "associate s --targets-x t0w5,t0w6,absent --targets-y t1w5,t1w6 --attributes-a t0w0 --attributes-b t1w0"
    )
    assert result["missing_words"] == ["absent"]
    assert result["p_value"] == pytest.approx(1 / 6)
