"""Rewriting for sentences, paragraphs and given spans."""

import numpy as np
import pytest
from compsem import UsageError
from support.linked_texts import link_pronouns

pytestmark = pytest.mark.usefixtures("english")

TEXT = "Marie Curie built a lab. Curie ran it. She trained her students.\n\nShe left in June. Then he praised her."
LINKS = {"Curie": "Marie Curie", "it": "a lab", "She": "Curie", "her": "Curie"}


@pytest.fixture(scope="module")
def resolution(english):
    return link_pronouns(TEXT, LINKS)


def test_rewrite_with_sentence_scope_names_each_entity_once_in_full(resolution):
    assert resolution.rewrite(scope="sentence") == (
        "Marie Curie built a lab. Curie ran the lab. Marie Curie trained her students.\n\n"
        "Marie Curie left in June. Then he praised Marie Curie."
    )


def test_rewrite_with_paragraph_scope_skips_entities_named_in_paragraph(resolution):
    assert resolution.rewrite(scope="paragraph") == TEXT.replace("She left", "Marie Curie left")


def test_replacements_with_scope_have_source_offsets(resolution):
    (replacement,) = resolution.replacements(scope="paragraph")
    assert replacement.start == TEXT.index("She left")


def test_rewrite_rejects_unknown_scope(resolution):
    with pytest.raises(UsageError, match="scope must be one of 'sentence', 'paragraph', not 'page'"):
        resolution.rewrite(scope="page")


def test_rewrite_with_scope_retains_cataphor():
    text = "In her youth, Mary sailed."
    assert link_pronouns(text, {"her": "Mary"}).rewrite(scope="sentence") == text


def test_rewrite_chunks_rewrites_overlapping_spans_independently(resolution):
    spans = np.array([(TEXT.index("Then"), len(TEXT)), (TEXT.index("She left"), len(TEXT))])
    assert [chunk.text for chunk in resolution.rewrite_chunks(spans)] == [
        "Then he praised Marie Curie.",
        "Marie Curie left in June. Then he praised her.",
    ]


def test_rewrite_chunks_lists_entities(resolution):
    assert [chunk.entities for chunk in resolution.rewrite_chunks()] == [["Marie Curie", "the lab"], ["Marie Curie"]]


def test_rewrite_chunks_retains_pronoun_that_span_cuts(resolution):
    start = TEXT.index("She left") + 1
    assert [chunk.text for chunk in resolution.rewrite_chunks([(start, start + 7), (3, 3)])] == ["he left", ""]


def test_rewrite_chunks_retains_pronoun_whose_contraction_span_cuts():
    resolution = link_pronouns("Mary left. She'll call.", {"She": "Mary"})
    assert [chunk.text for chunk in resolution.rewrite_chunks([(11, 16), (11, 17)])] == ["She'l", "Mary will"]


@pytest.mark.parametrize("spans", [[(5, 2)], [(-1, 4)], [(0, 10_000)], [(0.0, 4.0)], (0, 4), [(1, 2, 3)], ["ab"], None])
def test_rewrite_chunks_rejects_invalid_spans(resolution, spans):
    with pytest.raises(UsageError, match=r"spans(\[0\])? is "):
        resolution.rewrite_chunks(spans)


@pytest.mark.parametrize(
    ("rewritten", "source"), [("Marie Curie", "She"), ("Curie left", "She left"), (" left", " left"), ("June", "June")]
)
def test_map_to_source_returns_replaced_text(resolution, rewritten, source):
    chunk = resolution.rewrite_chunks()[1]
    offset = chunk.text.index(rewritten)
    start, end = chunk.map_to_source(offset, offset + len(rewritten))
    assert TEXT[start:end] == source


def test_rewrite_chunks_includes_heading_and_code_in_paragraph():
    text = "# Setup\n\nTom wrote a script.\n\n```\nrun it\n```\n\n- **Then** he left.\n"
    assert [chunk.text for chunk in link_pronouns(text, {"he": "Tom"}).rewrite_chunks()] == [
        "# Setup\n\nTom wrote a script.\n\n```\nrun it\n```",
        "- **Then** Tom left.",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\ntitle: Setup\n---\n```\nrun it\n```\n\nTom left.\n", ["```\nrun it\n```\n\nTom left."]),
        ("```\nrun it\n```\n", ["```\nrun it\n```"]),
        (" \n", []),
    ],
)
def test_rewrite_chunks_includes_leading_code(text, expected):
    assert [chunk.text for chunk in link_pronouns(text, {}).rewrite_chunks()] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tom came. He sat.\nHe left. He slept.", ["Tom came. He sat.", "Tom left. He slept."]),
        ("Tom came.\nHe left.", ["Tom came.\nHe left."]),
    ],
)
def test_rewrite_chunks_splits_text_with_paragraph_on_each_line(text, expected):
    assert [chunk.text for chunk in link_pronouns(text, {"He": "Tom"}).rewrite_chunks()] == expected
