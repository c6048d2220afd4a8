"""Markup and hard-wrapped files, beside the same text in a plain file."""

import html
import textwrap
from functools import partial

import compsem as cs
from support.reporting import report_row, report_upper_limit
from support.timing import THREADS, time_call

MAX_XML_RATIO = 2
WRAPPED_LINE_COUNT = 20_000


def time_vocabulary(path, **options):
    return time_call(partial(cs.Corpus(path, **options).vocabulary, threads=THREADS))


def measure_markup(inputs):
    """XML to vocabulary, over the same text in a plain file"""
    paragraphs = inputs.first_shard.read_text(encoding="utf-8").splitlines()
    sentences = [sentence for paragraph in paragraphs for sentence in paragraph.split(". ")]
    for unit, texts in {"paragraph": paragraphs, "sentence": sentences}.items():
        records = (
            f'<sp who="A{index}"><p>{html.escape(text, quote=False)}</p></sp>\n' for index, text in enumerate(texts)
        )
        xml_path = inputs.write_text("markup.xml", f"<TEI>\n{''.join(records)}</TEI>")
        plain = time_vocabulary(inputs.write_text("markup.txt", "\n".join(texts)))
        report_row(f"a line for each {unit}", f"{plain.seconds:8.3f} s")
        for label, record_element in {"  as XML": None, "  as XML, by record_element": "sp"}.items():
            markup = time_vocabulary(xml_path, record_element=record_element)
            assert markup.result.words == plain.result.words
            report_upper_limit(label, markup.seconds / plain.seconds, MAX_XML_RATIO, "times")


def measure_wrapping(inputs):
    """the default document unit, over documents="line", which detects nothing"""
    paragraphs = inputs.first_shard.read_text(encoding="utf-8").splitlines()[:WRAPPED_LINE_COUNT]
    wrapped_path = inputs.write_text("wrapped.txt", "\n\n".join(map(textwrap.fill, filter(None, paragraphs))))
    for label, path in {"enwiki-00": inputs.first_shard, "its start, hard-wrapped": wrapped_path}.items():
        ratio = time_vocabulary(path).seconds / time_vocabulary(path, documents="line").seconds
        report_upper_limit(label, ratio, 1.1, "times")


SUITES = {"markup": measure_markup, "wrapping": measure_wrapping}
