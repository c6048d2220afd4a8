import itertools

import compsem as cs
import numpy as np
import pytest
from support.topic_texts import SWAP, generate_documents


@pytest.fixture(scope="module")
def compare_by():
    """Compare eight groups. The first lacks `t0w1`, and the last three swap it."""
    texts = [text.replace("t0w1 ", "t0w0 ") for text in generate_documents(40, 0)]
    texts += generate_documents(160, 1) + generate_documents(120, 2, SWAP)
    metadata = {"year": range(1680, 2000), "bloc": [f"bloc {index // 40}" for index in range(320)]}
    corpus = cs.Corpus.from_texts(texts, metadata=metadata)
    return lambda by, **options: cs.compare(corpus, by=by, words="t0w1", dim=10, min_documents=5, **options)


@pytest.fixture(scope="module")
def nominal_figure(compare_by):
    return cs.plot(compare_by("bloc"), "t0w1", k=28)


def count_overlaps(axes):
    boxes = [text.get_window_extent() for text in axes.texts if text.get_text()]
    return sum(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))


def test_only_ordered_groups_are_joined(compare_by, nominal_figure):
    def count_joining_lines(figure):
        return sum(line.get_linestyle() != "None" for axes in figure.axes for line in axes.lines)

    assert count_joining_lines(nominal_figure) == 0
    assert count_joining_lines(cs.plot(compare_by("year", bins=40), "t0w1")) == 2


def test_map_shows_the_distances_beside_it(nominal_figure):
    map_axes, score_axes = nominal_figure.axes
    scores = score_axes.lines[0].get_ydata()
    assert np.isnan(scores[0])
    np.testing.assert_allclose(np.square(map_axes.collections[0].get_offsets()).sum(axis=1) / 2, scores[1:])
    assert map_axes.get_aspect() == 1


def test_axes_have_labels(nominal_figure):
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in nominal_figure.axes)


def test_labels_do_not_overlap(nominal_figure, topic_space):
    assert count_overlaps(nominal_figure.axes[0]) == 0
    assert count_overlaps(cs.plot(topic_space, "t0w1", k=50).axes[0]) == 0


def test_plot_rejects_a_reference_without_the_word(compare_by):
    with pytest.raises(cs.DataError, match="too rare in the reference group 'bloc 0'"):
        cs.plot(compare_by("bloc", reference="bloc 0"), "t0w1")
