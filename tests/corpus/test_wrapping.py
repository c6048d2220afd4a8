import random
import textwrap
from pathlib import Path

import compsem as cs
import pytest

REPORTED = Path(__file__).parents[1] / "cases" / "reported"
WORDS = "a we of the and human peace rights nations assembly development international".split()  # noqa: SIM905


def make_sentences(count, seed=0, word_counts=range(4, 30)):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=rng.choice(word_counts))).capitalize() + "." for _ in range(count)]


def make_paragraphs(count):
    return [" ".join(make_sentences(4, seed)) for seed in range(count)]


def test_hard_wrapped_file_is_read_by_paragraph():
    path = REPORTED / "text_hard_wrapped.txt"
    summary = cs.count(path, min_count=1).summary
    assert list(cs.Corpus(path)) == list(cs.Corpus(path, documents="paragraph"))
    assert summary.documents == 2
    assert summary.unwrapped_files == 1


def test_stated_line_unit_disables_unwrapping():
    corpus = cs.Corpus(REPORTED / "text_hard_wrapped.txt", documents="line")
    assert len(list(corpus)) == 6
    assert cs.count(corpus, min_count=1).summary.unwrapped_files == 0


@pytest.mark.parametrize("width", [40, 72, 120])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_blank_lines_restore_paragraphs(write_file, width, newline):
    paragraphs = make_paragraphs(30)
    content = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs).replace("\n", newline)
    assert list(cs.Corpus(write_file("a.txt", content.encode()))) == list(map(cs.tokenize, paragraphs))


@pytest.mark.parametrize("separator", ["\n", "\n\n"], ids=["single-spaced", "double-spaced"])
def test_short_lines_end_paragraphs(write_file, separator):
    wrapped = [textwrap.wrap(paragraph, 72) for paragraph in make_paragraphs(60)]
    wrapped = [lines for lines in wrapped if len(lines[-1]) < 45]
    path = write_file("a.txt", separator.join(line for lines in wrapped for line in lines))
    assert list(cs.Corpus(path)) == [cs.tokenize(" ".join(lines)) for lines in wrapped]


def test_wrapped_text_without_punctuation_is_joined(write_file):
    words = cs.tokenize(" ".join(make_sentences(50)))
    assert list(cs.Corpus(write_file("a.txt", textwrap.fill(" ".join(words), 70)))) == [words]


@pytest.mark.parametrize(
    "lines",
    [
        make_sentences(200),
        make_sentences(200, word_counts=[10]),
        make_paragraphs(50),
        [sentence.lower()[:-1] for sentence in make_sentences(200)],
        [sentence.lower()[:-1] for sentence in make_sentences(200, word_counts=[10])],
        [sentence[:-1] for sentence in make_sentences(200, word_counts=[7, 8])],
        ["the quick brown fox jumps over the lazy dog", "a lazy dog sleeps under an old brown oak tree"] * 50,
        [f"item {index:04} of the list has a fixed length" for index in range(100)],
    ],
    ids=["sentences", "similar", "paragraphs", "unpunctuated", "ten-words", "verse", "repeated", "template"],
)
def test_unwrapped_lines_stay_documents(write_file, lines):
    assert list(cs.Corpus(write_file("a.txt", "\n".join(lines))).texts()) == lines


def test_wrapped_paragraphs_do_not_depend_on_blocks(write_file):
    content = "".join(textwrap.fill(paragraph, 72) + "\n" for paragraph in make_paragraphs(100))
    expected = list(cs.Corpus(write_file("a.txt", content)))
    assert list(cs.Corpus(write_file("b.txt", (content + "\n") * 30))) == expected * 30


def test_with_settings_keeps_unwrapping_of_window_counts():
    corpus = cs.Corpus(REPORTED / "text_hard_wrapped.txt")
    settings = cs.count(corpus, min_count=1).settings
    assert list(corpus.with_settings(corpus.tokenizer, settings)) == list(corpus)
