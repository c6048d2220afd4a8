"""Markdown, transcripts, headers and titles."""

import textwrap

import compsem as cs
import pytest
from compsem.discourse import resolve
from compsem.discourse.common.markup.detection import find_layout
from compsem.discourse.common.markup.layout import BlockKind, Markup
from support.linked_texts import link_pronouns

pytestmark = pytest.mark.usefixtures("english")

PROSE = (
    "Yesterday Maria Elena Lopez met the board of Northern Steel in Leeds, and she had one question for Tom "
    "Hill: why had the mill closed in 1995. He said - and Lopez agreed - that it was `too old' to repair."
)


def list_sentences(text, **options):
    return [sentence.text for sentence in resolve(text, threads=1, **options).document.sentences]


def list_participants(text, **options):
    links = resolve(text, threads=1, **options).pronouns
    return [(link.pronoun.text, link.antecedent.text) for link in links if link.pronoun.person != 3]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "markdown",
    [
        "```sh\necho she left\n```",
        "~~~\nshe left\n~~~",
        "```\nshe left",
        "    echo she left",
        "- Run:\n\n  ```\n  she left\n  ```",
        "    echo she left;",
        "\tSELECT her FROM users;",
        "Call `get she\nand her` now.",
        "Use ` she ` as the key.",
        "<code>she left\n\nher too</code>",
        "<script>\nvar she = her;\n</script>",
        ">>> she = her\n>>> print(she)",
        "$$\nshe = it + 1\n$$\n\nSee $it + her$ and [[her page]].",
        "## Life {#her-life}",
        "Use `she` or ``her ` boat``.",
        "See [the page](http://example.org/her 'she left') and ![her boat](she.png).",
        "See <https://example.org/she> and **https://example.org/a?her=she**.",
        'Use <span title="she left">this</span> and <code>she</code>.',
        "<!-- she left -->",
        "See [her].\n\n[her]: http://example.org/she",
        "| Key | Value |\n| --- | --- |\n| `she` | `her` |",
    ],
)
def test_resolve_finds_no_pronoun_in_markdown_code(markdown, newline):
    text = f"Maria Lopez wrote the script.\n\n{markdown}\n".replace("\n", newline)
    resolution = resolve(text, threads=1)
    assert resolution.pronouns == []
    assert resolution.rewrite(0) == text


def test_resolve_skips_front_matter():
    assert list_sentences("\ufeff---\ntitle: She left\n---\nTom stayed.") == ["Tom stayed."]


def test_resolve_reports_source_offsets_in_markdown():
    text = "\ufeff# Title\r\n\r\n> **Tom** wrote [a\r\n> script](x.md) for `cron`.\r\n"
    words = resolve(text, threads=1).document.words
    assert [text[word.start : word.end] for word in words] == "Title Tom wrote a script for `cron` .".split()  # noqa: SIM905


def test_rewrite_omits_markup_from_inserted_phrase():
    resolution = link_pronouns("The **fast `parse` function** won. It is new.", {"It": "The **fast `parse` function"})
    assert resolution.rewrite().endswith(" The fast `parse` function is new.")


def test_resolve_detects_markdown_by_suffix(write_file):
    path = write_file("page.md", "Tom came.\n\n    He left.\n")
    assert resolve(path, threads=1).pronouns == []
    assert len(resolve(path, threads=1, markup="plain").pronouns) == 1


def test_resolve_skips_code_in_parsed_document():
    assert resolve(cs.parse("Mary left. Use `she` here."), threads=1).pronouns == []


def test_resolve_rejects_unknown_markup():
    with pytest.raises(cs.UsageError, match="markup must be one of 'auto', 'markdown'"):
        resolve("Tom left.", markup="rst")


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("{}: {}\n", ("Anna", "Beth")),
        ("[00:01:02] {}: {}\r\n", ("ANNA", "BETH")),
        ("{} (12:01): {}\n\n", ("Speaker 1", "Speaker 2")),
        ("**{}:** {}\n\n", ("Dr. Anna Lee", "Beth")),
        ("00:01\n{}:\n{}\n", ("Anna", "Beth")),
        ("{}: {}\n", ("anna_k", "beth99")),
        ("{}: {}\n", ("Lee, Anna", "Senator Beth Ray of New York")),
        ("{}:\u00a0{}\n", ("Jose\u0301", "Beth\u00a0Ray")),
        ("{}: {} ", ("Anna", "Beth")),
        ("- {} 🌸: {}\n", ("Anna", "Beth")),
        ("12\t[{}]: {}\n", ("Anna", "Beth")),
        ("> *{}:* {}\n", ("Anna", "Beth")),
        ("<{}> {}\n", ("anna", "beth")),
        ("{}  0:03\n{}\n\n", ("Anna", "Beth")),
        ("3/4/25, 10:01\u202fPM - {}: {}\n", ("Anna", "Beth")),
        ("2025-03-04T10:01:02Z {}： {}\n", ("Anna", "Beth")),
        ("[0.00s -> 4.20s] {}: {}\n", ("Anna", "Beth")),
        ("10:01:02 From {} to Everyone: {}\n", ("Anna", "Beth")),
        ("1\n00:00:01.000 --> 00:00:04.000\n<v {}>{}</v>\n\n", ("Anna", "Beth")),
    ],
)
def test_resolve_links_speech_participants_to_labels(template, names):
    first, second = names
    turns = [(first, "I saw you."), (second, "You saw my car."), (first, "Yes, I did.")]
    participants = list_participants("".join(template.format(*turn) for turn in turns))
    assert participants == [("I", first), ("you", second), ("You", first), ("my", second), ("I", first)]


def test_resolve_links_you_to_vocative():
    assert list_participants("Ann: Hello.\nBob: Hello.\nCarl: Ann, are you well?") == [("you", "Ann")]


def test_resolve_accepts_stated_transcript():
    assert list_participants("anna: I left.", markup="transcript") == [("I", "anna")]


@pytest.mark.parametrize(
    ("speaker_links", "expected"), [({"My": "Anna"}, "Why is Anna's manager upset?"), ({}, "Why is she upset?")]
)
def test_rewrite_does_not_move_first_person_between_turns(cases, speaker_links, expected):
    text = (cases / "reported" / "rewrite_transcript.txt").read_text()
    assert link_pronouns(text, {"she": "My manager", **speaker_links}).rewrite().endswith(f"Beth: {expected}\n")


def test_resolve_separates_header_lines(cases):
    text = (cases / "reported" / "rewrite_email.txt").read_text()
    assert list_sentences(text)[:4] == ["Sarah Chen", "Mark Davis", "Contract", "Hi Mark,"]


def test_resolve_links_speech_participants_to_email_header():
    text = "From: Sarah Chen <sarah@example.org>\nTo: Mark Davis\n\nI called you."
    assert list_participants(text) == [("I", "Sarah Chen"), ("you", "Mark Davis")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Annual Report\nTom Hill left.", ["Annual Report", "Tom Hill left."]),
        ("Annual Report\nThe firm grew.", ["Annual Report", "The firm grew."]),
        ("Early life\nMarie Curie was born in Warsaw.", ["Early life", "Marie Curie was born in Warsaw."]),
        ("Report\n======\nTom Hill left.", ["Report", "Tom Hill left."]),
        ("• Tom Hill\n• Ann Lee\nBob left.", ["Tom Hill", "Ann Lee", "Bob left."]),
        ("Tom Hill\tLeeds\nAnn Lee\tYork", ["Tom Hill", "Leeds", "Ann Lee", "York"]),
        (
            "Best regards,\nTom Hill\nSales Manager\nAcme Inc.",
            ["Best regards,", "Tom Hill", "Sales Manager", "Acme Inc."],
        ),
        ("Tom Hill\nSales Manager\nAcme Corp", ["Tom Hill", "Sales Manager", "Acme Corp"]),
        ("from: ann\nsubject: contract\nthe client called.", ["ann", "contract", "the client called."]),
        (
            "From: Ann\nReceived: by\n\tmx.example.org\nSubject: The\n sale\nTom left.",
            ["Ann", "The\n sale", "Tom left."],
        ),
        ("Author: Tom Hill\nCity: Leeds", ["Author", "Tom Hill", "City", "Leeds"]),
    ],
)
def test_resolve_ends_sentence_at_block_boundary(text, expected):
    assert list_sentences(text) == expected


@pytest.mark.parametrize("width", range(20, 90, 3))
def test_find_layout_finds_no_structure_in_wrapped_prose(width):
    assert find_layout(textwrap.fill(PROSE, width), Markup.AUTO).is_empty


@pytest.mark.parametrize(
    ("header", "sender"),
    [
        ('From: "Chen, Sarah" <sarah@example.org>\nTo: Mark Davis', "Chen, Sarah"),
        ("From: Sarah Chen (Sales)\nX-Mailer: Mutt\nTo: Mark Davis <mark@example.org>", "Sarah Chen"),
        ("**From:** Sarah Chen <sarah@example.org>\n**To:** Mark Davis", "Sarah Chen"),
        ("TO: Mark Davis\nFROM: sarah@example.org", "sarah@example.org"),
    ],
)
def test_resolve_reads_correspondent_in_each_form(header, sender):
    assert list_participants(f"{header}\n\nI called you.") == [("I", sender), ("you", "Mark Davis")]


@pytest.mark.parametrize(
    "attribution",
    ["On Mon, Mar 3, 2025 at 10:00 AM Mark Davis\n<mark@example.org> wrote:", "> From: Mark Davis\n> Subject: Sale\n>"],
)
def test_resolve_gives_quoted_reply_its_own_speaker(attribution):
    text = f"From: Sarah Chen\nSubject: Sale\n\nI agree.\n\n{attribution}\n> I sold the\n> boat.\n\nI know."
    assert list_participants(text) == [("I", "Sarah Chen"), ("I", "Mark Davis"), ("I", "Sarah Chen")]


def test_resolve_finds_turns_after_header():
    text = "Date: 3 March\nSubject: Budget\n\nAnna: I left.\nBeth: I stayed."
    assert list_participants(text) == [("I", "Anna"), ("I", "Beth")]


@pytest.mark.parametrize(
    "text",
    [
        "Name: Tom Hill\nRole: Manager\n\nI met him. Did you?",
        "- **Speed:** You can tune it.\n- **Safety:** We check your input.",
        "`user`: Sets your name.\n`host`: Sets my name.",
        "app: my shop\nowner: you",
    ],
)
def test_find_layout_finds_no_speaker_in_fields(text):
    assert BlockKind.SPEAKER not in find_layout(text, Markup.AUTO).blocks.values()


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("SPEAKER_00", "SPEAKER_00's manager"),
        ("MS. LEE", "MS. LEE's manager"),
        ("Lee, Anna", "Anna Lee's manager"),
        ("I", "she"),
    ],
)
def test_rewrite_inserts_whole_label(label, expected):
    text = f"{label}: My manager is upset.\nBeth: Why is she upset?"
    assert link_pronouns(text, {"she": "My manager", "My": label}).rewrite().endswith(f"Why is {expected} upset?")


def test_rewrite_does_not_move_first_person_out_of_quoted_reply():
    text = "> My manager is upset.\n\nWhy is she upset?"
    assert link_pronouns(text, {"she": "My manager"}).rewrite() == text
