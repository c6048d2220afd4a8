import html
import pickle
from pathlib import Path
from xml.etree import ElementTree

import compsem as cs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

REPORTED = Path(__file__).parents[1] / "cases" / "reported"
DEBATE = """<TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader><p>licence</p></teiHeader>
<div date="1990-10-03"><head>agenda</head>
<sp who="A &amp; B" party="Blau"><p>one</p><p>two</p></sp><sp party="Rot"/><sp xml:id="s3" party="Blau">three</sp>
</div></TEI>"""


def read_texts(path, **options):
    return list(cs.Corpus(path, **options).texts())


def test_xml_counts_text_only():
    documents = list(cs.Corpus(REPORTED / "corpus_markup.xml"))
    assert documents == [["guten", "morgen", "willkommen"], ["beifall"], ["vielen", "dank"]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<p><hi>T</hi>he <persName>Ann</persName><note>sic</note></p>", ["The Ann sic"]),
        ("<s><w>a</w><w>b</w></s><s><w>c</w></s>", ["a b", "c"]),
        ("<post><who>Ann</who><said>hello <ne>Bo</ne> there</said></post>", ["Ann", "hello Bo there"]),
        ("<said><ne>Ann</ne> left</said>", ["Ann left"]),
        ('<p>human\n   rights<lb/>and govern\n<lb break="no"/>ment</p>', ["human rights and government"]),
        ("<p><choice><sic>teh</sic><corr>the</corr></choice> end<fw>12</fw></p>", ["the end"]),
        ("<p>a<!-- <p>b</p> --><?pi c?> <![CDATA[<d>]]></p>", ["a <d>"]),
        ('<p title="a > b">caf&#233; caf&#xE9; caf&eacute; AT&T 1 < 2</p>', ["café café café AT&T 1 < 2"]),
        ('<!DOCTYPE p [<!ENTITY a "<hi>n</hi>&#65;"><!ENTITY b "&a; &a;">]><p>&b;</p>', ["nA nA"]),
        ("<b>one</b> line\nanother line", ["one line", "another line"]),
        ("<tei:p>a</tei:p><tei:p> </tei:p><tei:p>b</tei:p>", ["a", "b"]),
    ],
)
def test_xml_finds_word_and_paragraph_boundaries(write_file, content, expected):
    assert read_texts(write_file("a.xml", content)) == expected


def test_html_drops_scripts_and_closes_open_elements(write_file):
    content = """<!DOCTYPE html><meta charset=utf-8><style>p {}</style><script>if (a<b) x("</p>")</script>
    <P title=it's>Caf&eacute; <u>o</u>ne<br>two<p>&nbsp;<ul><li>three<li>four<sup>1</sup></ul>"""
    path = write_file("a.html", content)
    assert read_texts(path) == ["Café one two", "three", "four 1"]
    assert read_texts(path, record_element="li") == ["three", "four 1"]
    assert len(read_texts(path, documents="file")) == 1


def test_record_element_gives_documents_and_metadata(write_file):
    corpus = cs.Corpus(write_file("a.xml", DEBATE), record_element="sp")
    assert list(corpus) == [["one", "two"], [], ["three"]]
    assert corpus.metadata == {
        "who": ["A & B", None, None],
        "party": ["Blau", "Rot", "Blau"],
        "div_date": ["1990-10-03"] * 3,
        "id": [None, None, "s3"],
    }
    assert list(pickle.loads(pickle.dumps(corpus.filter(party="Blau")))) == [["one", "two"], ["three"]]


def test_record_element_joins_file_names_and_table(write_file, tmp_path):
    for year in (1990, 1991):
        write_file(f"texts/{year}.xml", DEBATE)
    parties = {"name": ["Rot", "Blau"], "wing": ["left", "right"]}
    corpus = cs.Corpus(tmp_path / "texts", record_element="sp", filename_pattern="{year}.xml", metadata=parties)
    assert corpus.metadata["wing"] == ["right", "left", "right"] * 2
    assert list(corpus.filter(year=1991, wing="right")) == [["one", "two"], ["three"]]


def test_text_column_selects_element_of_record(write_file):
    path = write_file("a.xml", "<a><post><year>1990</year><by>A &amp; B</by><text>salt <b>tax</b></text></post></a>")
    corpus = cs.Corpus(path, record_element="post", text_column="text")
    assert list(corpus) == [["salt", "tax"]]
    assert corpus.metadata == {"year": [1990], "by": ["A & B"]}


def test_record_element_error_lists_elements(write_file):
    with pytest.raises(cs.DataError, match=r"no element 'speech'.*'sp'"):
        cs.Corpus(write_file("a.xml", DEBATE), record_element="speech")


@pytest.mark.parametrize(
    "content",
    [
        '<?xml version="1.0"?>\n<text><p>salt tax</p></text>',
        "\n<html><body>salt tax",
        '<doc id="1" title="a"b">\nsalt\ntax\n</doc>',
        "<DOC><HEADLINE x=1>salt &bogus; tax</DOC>",
    ],
)
def test_markup_is_recognized_under_another_suffix(write_file, content):
    assert list(cs.Corpus(write_file("a.txt", content))) == [["salt", "tax"]]


@pytest.mark.parametrize("content", ["<unk> salt", "<s> salt </s>", "<3 salt </3", "<http://a.b/c=d> salt"])
def test_angle_brackets_in_plain_text_are_not_markup(write_file, content):
    assert read_texts(write_file("a.txt", content)) == [content]


def test_format_text_disables_markup_detection(write_file):
    assert read_texts(write_file("a.xml", "<p>a</p>"), format="text") == ["<p>a</p>"]


@pytest.mark.parametrize(
    ("name", "template", "encoding"),
    [
        ("a.xml", '<?xml version="1.0" encoding="ISO-8859-1"?><p>{}</p>', "latin-1"),
        ("a.txt", '<?xml version="1.0" encoding="ISO-8859-1"?><p>{}</p>', "latin-1"),
        ("a.xml", '<?xml version="1.0" encoding="ISO-8859-1"?><p>{}</p>', "utf-8"),
        ("a.xml", '<?xml version="1.0" encoding="UTF-8"?><p>{}</p>', "utf-16"),
        ("a.html", '<meta http-equiv="Content-Type" content="text/html; charset=windows-1252"><p>{}', "cp1252"),
    ],
)
def test_markup_is_read_in_its_encoding(write_file, name, template, encoding):
    assert read_texts(write_file(name, template.format("Grüße").encode(encoding))) == ["Grüße"]


@pytest.mark.parametrize(
    ("content", "message", "expected"),
    [
        (b"<a>\n<p>one</q> two</p></a>", "line 2: the XML has </q> where </p>", ["one two"]),
        (b"<a>\n<p>one &x; two</p></a>", "line 2: the XML entity &x; is not declared", ["one two"]),
        (b"<a>\n<p>one\xfftwo</p></a>", "line 2: the text is not valid", ["one two"]),
        (b"<a>\n<p>one two", "line 2: the XML ends before </p>", ["one two"]),
        (b"<a>one two\n<!-- three\n</a>", "line 2: the XML is not well-formed", ["one two"]),
        (b"one two" + b"<a>" * 600, "nested more than 512 deep", ["one two"]),
    ],
)
def test_malformed_xml_is_reported_or_skipped(write_file, content, message, expected):
    path = write_file("a.xml", content)
    with pytest.raises(cs.DataError, match=message):
        read_texts(path)
    assert read_texts(path, on_error="skip") == expected
    assert cs.count(cs.Corpus(path, on_error="skip"), min_count=1).summary.skipped == 1


def test_external_entity_is_never_fetched(write_file):
    other_file = write_file("other.txt", "private")
    path = write_file("a.xml", f'<!DOCTYPE p [<!ENTITY x SYSTEM "{Path(other_file).as_uri()}">]><p>one &x;</p>')
    with pytest.raises(cs.DataError, match="never fetched"):
        read_texts(path)
    assert read_texts(path, on_error="skip") == ["one"]


@pytest.mark.parametrize(
    ("declarations", "body"),
    [
        ('<!ENTITY e0 "">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)), "&e9;"),
        ('<!ENTITY e "&e;">', "&e;"),
        (f'<!ENTITY e "{"a " * 25_000}">', "&e;" * 25_000),
    ],
    ids=["exponential", "recursive", "quadratic"],
)
def test_entity_expansion_is_limited(write_file, declarations, body):
    with pytest.raises(cs.DataError, match="expand without limit"):
        read_texts(write_file("a.xml", f"<!DOCTYPE p [{declarations}]><p>{body}</p>"))


@pytest.mark.parametrize("suffix", ["xml", "html"])
def test_long_record_spans_blocks(write_file, suffix):
    text = " ".join(f"wörd{index % 1000}" for index in range(250_000))
    path = write_file(f"a.{suffix}", f'<div><p n="1">{text}</p><p n="2">end</p></div>')
    corpus = cs.Corpus(path, record_element="p")
    assert list(corpus) == [text.split(), ["end"]]
    assert list(corpus.filter(n=2)) == [["end"]]


@settings(max_examples=50)
@given(st.lists(st.tuples(*[st.text("ab é中<>&\"'\n", max_size=12)] * 2), min_size=1, max_size=5))
def test_records_match_element_tree(tmp_path_factory, records):
    elements = [f'<sp who="x{html.escape(who)}x">{html.escape(text)}</sp>' for who, text in records]
    path = tmp_path_factory.getbasetemp() / "records.xml"
    path.write_text(f"<a>{''.join(elements)}</a>", encoding="utf-8")
    corpus = cs.Corpus(path, record_element="sp")
    expected = list(ElementTree.parse(path).getroot())
    assert [text.split() for text in corpus.texts()] == [(element.text or "").split() for element in expected]
    assert [who.split() for who in corpus.metadata["who"]] == [element.get("who").split() for element in expected]
