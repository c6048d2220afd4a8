import compsem as cs
import pytest
from support.topic_texts import SWAP, compare_texts, generate_documents


@pytest.fixture(scope="module")
def new_word_comparison():
    """The word `novel` takes the role of `t0w2` in the second group."""
    second = [text.replace("t0w2", "novel") for text in generate_documents(80, 1)]
    return compare_texts(generate_documents(80, 0), second)


@pytest.mark.parametrize(("group", "topic"), [("first", "t0"), ("second", "t5")])
def test_details_show_the_use_in_each_group(swap_comparison, group, topic):
    details = swap_comparison.details(["t0w1"], k=4)["t0w1"][group]
    assert {word[:2] for word, _ in details.neighbors} == {topic}
    assert {word[:2] for word, _ in details.contexts} == {topic}
    assert [line.word for line in details.lines] == ["t0w1"] * 3


def test_neighbors_include_a_word_that_is_new_in_the_group(new_word_comparison):
    details = new_word_comparison.details("t0w1", k=11)["t0w1"]
    assert "novel" in dict(details["second"].neighbors)
    assert "novel" not in new_word_comparison.spaces["first"]
    assert "t0w2" in dict(details["first"].neighbors)
    assert "novel" in [neighbor.word for neighbor in new_word_comparison.stability("t0w1", 11)["second"]]


def test_plot_draws_a_neighbor_that_only_one_group_has(new_word_comparison):
    axes = cs.plot(new_word_comparison, "t0w1", k=22).axes[0]
    assert {"novel", "t0w2"} <= {text.get_text() for text in axes.texts}


def test_untested_word_is_an_error_with_its_frequencies(new_word_comparison):
    with pytest.raises(cs.DataError, match=r"'novel' was not tested.*'first': 0"):
        new_word_comparison["novel"]


def test_trajectory_follows_the_bins(table):
    corpus = cs.Corpus(table, text_column="text")
    points = cs.compare(corpus, by="year", bins=25, dim=10, min_count=5, min_documents=3).trajectory("t0w1")
    assert [point.group for point in points] == ["1900–1924", "1925–1949", "1950–1974", "1975–1999"]
    assert points[0].score == 0
    assert points[1].high < min(points[2].low, points[3].low)


def test_to_frame_has_a_row_for_each_word(swap_comparison):
    assert swap_comparison.to_frame()["score"].tolist() == [shift.score for shift in swap_comparison.shifts]


@pytest.fixture(scope="module")
def bloc_comparison():
    """Only the bloc South swaps two words."""
    texts = generate_documents(60, 0) + generate_documents(60, 1, SWAP) + generate_documents(60, 2)
    metadata = {"bloc": ["East"] * 60 + ["South"] * 60 + ["West"] * 60, "id": range(180)}
    return cs.compare(cs.Corpus.from_texts(texts, metadata=metadata), by="bloc", reference="west", dim=10)


def test_contrasts_test_each_group_against_the_reference(bloc_comparison):
    contrasts = bloc_comparison.get_contrasts("t0w1")
    assert {row.group: row.significant for row in contrasts} == {"East": False, "South": True}
    assert {row.reference for row in contrasts} == {"West"}


def test_compare_rejects_an_unknown_reference():
    with pytest.raises(cs.UsageError, match="'third' is not one of the compared groups: 'first', 'second'"):
        compare_texts(generate_documents(10, 0), generate_documents(10, 1), reference="third")


@pytest.mark.parametrize(
    ("method", "row_count"),
    [("get_trajectories", 6), ("get_contrasts", 4), ("get_neighbors", 60), ("get_concordances", 18)],
)
def test_frames_are_long_with_plain_column_names(bloc_comparison, method, row_count):
    frame = getattr(bloc_comparison, method)(["t0w1", "t3w1"]).to_frame()
    assert len(frame) == row_count
    assert all(column.isidentifier() for column in [*frame.columns, *bloc_comparison.to_frame().columns])


def test_empty_table_has_its_columns(bloc_comparison):
    assert list(bloc_comparison.new_words.to_frame().columns) == list(cs.NewWord._fields)


@pytest.mark.parametrize("is_external", [True, False])
def test_project_word_follows_the_swap_on_an_axis(bloc_comparison, topic_space, is_external):
    space = topic_space if is_external else bloc_comparison.context_space
    east, south, west = bloc_comparison.project_word("t0w1", space.build_axis(["t5w3", "t5w4"], ["t0w3", "t0w4"]))
    assert max(east.high, west.high) < 0 < south.low
    assert east.low < west.high
    assert west.low < east.high


def test_page_details_a_requested_word_that_was_not_tested(new_word_comparison):
    assert "<b>novel</b>" not in new_word_comparison.to_html()
    assert "<b>novel</b>" in new_word_comparison.to_html(words="novel")
