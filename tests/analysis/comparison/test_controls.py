import compsem as cs
import pytest
from support.confounded_texts import CONFOUNDED, PLANTED, TARGETS, create_topic_space, generate_speeches
from support.topic_texts import SWAP, generate_documents, get_significant_words


@pytest.fixture(scope="module")
def speeches():
    return generate_speeches(0, speaker_counts=(60, 100), party_effect=0.35)


def compare_parties(corpus, **options):
    return cs.compare(corpus, by="party", cluster="speaker", words=TARGETS, space=create_topic_space(), **options)


def test_control_leaves_only_the_planted_effect(speeches, caplog):
    comparison = compare_parties(speeches, controls=["Year"])
    assert get_significant_words(comparison) == {PLANTED}
    assert "with Year held fixed" in comparison.verdict
    assert "unbalanced" not in caplog.text


def test_uncontrolled_confounder_gives_a_warning(speeches, caplog):
    assert set(CONFOUNDED) & get_significant_words(compare_parties(speeches))
    assert "strongly unbalanced in year" in caplog.text


def create_step_corpus():
    """Two words swap in 1950. Party b gives a fifth of the speeches before that year, and four fifths after it."""
    years = [1900 + index // 6 for index in range(600)]
    parties = ["ab"[(index % 5 == 0) != (year >= 1950)] for index, year in enumerate(years)]
    metadata = {
        "party": parties,
        "year": years,
        "date": [f"{year}-03-01" for year in years],
        "era": ["late" if year >= 1950 else "early" for year in years],
        "gaps": [None, *years[1:]],
        "region": ["north", "south"] * 300,
        "color": ["red" if party == "a" else "blue" for party in parties],
        "id": range(600),
    }
    return cs.Corpus.from_texts(generate_documents(300, 0) + generate_documents(300, 1, SWAP), metadata=metadata)


@pytest.fixture(scope="module")
def compare_steps(topic_space):
    corpus = create_step_corpus()
    return lambda **options: cs.compare(corpus, by="party", words=["t0w1", "t5w2"], space=topic_space, **options)


@pytest.mark.parametrize("control", ["era", "year", "date"])
def test_control_removes_a_nonlinear_confounder(compare_steps, control):
    assert not get_significant_words(compare_steps(controls=control))


def test_balanced_column_is_not_reported(compare_steps):
    comparison = compare_steps()
    assert get_significant_words(comparison) == {"t0w1", "t5w2"}
    assert {"year", "date", "era"} <= set(comparison.settings["unbalanced_columns"])
    assert not {"region", "id"} & set(comparison.settings["unbalanced_columns"])


def test_document_without_a_control_is_left_out(compare_steps, caplog):
    assert sum(compare_steps(controls="gaps").settings["units"].values()) == 599
    assert "lack a value of gaps" in caplog.text


@pytest.mark.parametrize(
    ("control", "error", "message"),
    [
        ("Party", cs.UsageError, "defines the groups"),
        ("color", cs.DataError, "controls determine the groups"),
        ("absent", cs.DataError, "absent"),
    ],
)
def test_invalid_control_is_rejected(compare_steps, control, error, message):
    with pytest.raises(error, match=message):
        compare_steps(controls=[control])
