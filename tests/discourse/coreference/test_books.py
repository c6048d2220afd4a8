"""Characters, declared aliases, quotations and their speakers."""

import csv
import itertools
import json
import logging

import compsem as cs
import pytest
from compsem.cli.alias_files import read_aliases
from compsem.discourse import resolve, resolve_batch
from compsem.discourse.coreference.annotations.litbank import read_litbank
from compsem.discourse.coreference.clustering.name_usage import NameOccurrence
from compsem.discourse.coreference.clustering.name_variants import identify_people
from compsem.discourse.coreference.clustering.person_names import PersonName
from compsem.discourse.coreference.mentions.attributes import Gender
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.quotation_marks import find_paragraph_starts, find_quotation_spans
from compsem.errors import DataError, UsageError

pytestmark = pytest.mark.usefixtures("english")
SENTENCE_INDICES = itertools.count()
MARRIAGE = "Louisa sat by the fire. Mr. Bounderby came in, and he coughed. Mrs Bounderby rose, and she left."
DIALOGUE = ["<Who is there?> asked Jane.", "<It is only the dog,> said Tom.", "<Let it in.>", "<I will not.>", "<Why?>"]
LITBANK_TEXT = "“ Come in , ” said Mary .\n“ No , ” said Tom , and he left .\n— Stay , cried Mary .\n"
LITBANK_MENTIONS = ["0 6 0 6 Mary PER PROP", "1 5 1 5 Tom PER PROP", "1 8 1 8 he PER PRON", "2 4 2 4 Mary PER PROP"]


def list_chain_texts(resolution):
    return [[mention.text for mention in chain] for chain in resolution.chains]


def build_occurrence(title, name, chain, gender=Gender.UNKNOWN):
    mention = Mention(sentence=next(SENTENCE_INDICES))
    return NameOccurrence(mention, PersonName(title, tuple(name.split())), chain, gender, is_quoted=False)


@pytest.fixture
def litbank_path(tmp_path):
    """An excerpt in LitBank's layout. Its third quotation has no marks, so it cannot be detected."""
    mentions = [f"MENTION T{number} {mention}" for number, mention in enumerate(LITBANK_MENTIONS)]
    chains = ["COREF T0 mary", "COREF T1 tom", "COREF T2 tom", "COREF T3 mary"]
    quotations = ["QUOTE Q0 0 0 0 4 _", "QUOTE Q1 1 0 1 3 _", "QUOTE Q2 2 0 2 2 _"]
    speakers = ["ATTRIB Q0 mary", "ATTRIB Q1 tom", "ATTRIB Q2 mary"]
    for name, lines in {"coref": mentions + chains, "quotations": quotations + speakers}.items():
        directory = tmp_path / name / "tsv"
        directory.mkdir(parents=True)
        (directory / "story.ann").write_text("\n".join(lines).replace(" ", "\t"), encoding="utf-8")
        (directory / "story.txt").write_text(LITBANK_TEXT, encoding="utf-8")
    return tmp_path / "coref/tsv/story.ann"


def test_characters_include_people_without_pronouns(cases):
    characters = resolve(cases / "reported/characters_without_pronouns.txt").characters
    assert [character.name for character in characters] == ["Mary", "Tom"]
    assert [character.gender for character in characters] == ["feminine", "masculine"]


def test_characters_include_people_named_once_and_no_places_or_dialect():
    text = '"Yo know, Rachael," said Stephen, "\'tis a muddle. Dunnot go fro Coketown." Bitzer ran to Leeds.'
    assert {character.name for character in resolve(text).characters} == {"Rachael", "Stephen", "Bitzer"}


def test_characters_separate_a_family():
    characters = resolve("Mr. Dale met Mrs. Dale and Anne Dale in London.").characters
    assert [character.name for character in characters] == ["Mr. Dale", "Mrs. Dale", "Anne Dale"]


def test_partial_names_form_one_chain_and_one_character(cases):
    resolution = resolve(cases / "reported/coreference_partial_name.txt")
    assert ["Ines Calder", "Ines", "Calder"] in list_chain_texts(resolution)
    (character,) = resolution.characters
    assert character.aliases == ["Ines", "Calder"]


@pytest.mark.parametrize(
    ("first", "second", "is_same_person"),
    [
        (("", "josiah bounderby", 0), ("mr", "bounderby", 1), True),
        (("mr", "dale", 0), ("mrs", "dale", 0), False),
        (("", "anne dale", 0), ("mrs", "dale", 1), False),
        (("", "anne dale", 0), ("mrs", "dale", 0), True),
        (("", "anne dale", 0), ("", "jane dale", 0), False),
        (("", "william dale", 0), ("", "willie", 0), True),
        (("", "william dale", 0), ("", "willie", 1), False),
        (("", "anne dale", 0, Gender.FEMININE), ("", "dale", 1, Gender.MASCULINE), False),
    ],
)
def test_identify_people_compares_titles_genders_and_chains(first, second, is_same_person):
    people = identify_people([build_occurrence(*first), build_occurrence(*second)])
    assert (people[0] == people[1]) is is_same_person


def test_identify_people_assigns_a_shared_surname_by_chain():
    names = [("anne dale", 0), ("john dale", 1), ("dale", 1), ("dale", 0)]
    anne, john, *surnames = identify_people([build_occurrence("", name, chain) for name, chain in names])
    assert surnames == [john, anne]


def test_aliases_form_one_chain_under_the_declared_name():
    resolution = resolve(MARRIAGE, aliases={"Loo": ["Louisa", "Mrs. Bounderby"]})
    assert list_chain_texts(resolution) == [["Louisa", "Mrs Bounderby", "she"], ["Mr. Bounderby", "he"]]
    assert resolution.names == ["Loo", "Mr. Bounderby"]
    assert resolution.characters[0].name == "Loo"
    assert resolution.characters[0].aliases == ["Louisa", "Mrs Bounderby"]


def test_aliases_override_titles_and_genders():
    text = "Miss Dale sang. Mrs Dale danced. Mr Vale was a disguise."
    (resolution,) = resolve_batch([text], aliases={"Miss Dale": ["Mrs Dale", "Mr Vale"]})
    assert list_chain_texts(resolution) == [["Miss Dale", "Mrs Dale", "Mr Vale"]]


def test_aliases_keep_declared_people_apart():
    resolution = resolve("Tom Gradgrind sat down. Tom sighed.", aliases={"Tom Gradgrind": [], "Tom": []})
    assert resolution.chains == []
    assert [character.name for character in resolution.characters] == ["Tom Gradgrind", "Tom"]


def test_aliases_keep_declared_people_apart_in_a_baseline():
    resolution = resolve(MARRIAGE, model="salience", aliases={"Louisa": ["Mrs. Bounderby"], "Mr. Bounderby": []})
    assert list_chain_texts(resolution) == [["Louisa", "Mrs Bounderby", "she"], ["Mr. Bounderby", "he"]]


def test_aliases_match_neither_common_words_nor_longer_names():
    resolution = resolve("Rose picked a rose. Mrs. Dale met Dale.", aliases={"Rose": [], "Dale": []})
    assert [mention.text for mention in resolution.mentions if mention.declared_name] == ["Rose", "Dale"]


def test_aliases_warn_of_a_name_that_never_occurs(caplog):
    with caplog.at_level(logging.WARNING, "compsem"):
        resolve(MARRIAGE, aliases={"Louisa": "Mrs. Bounderbi"})
    assert "'Mrs. Bounderbi'" in caplog.text


@pytest.mark.parametrize(
    ("aliases", "message"),
    [
        (["Louisa"], "must be a dictionary"),
        ({"Louisa": 3}, "must be a list of names"),
        ({"Louisa": [" "]}, "expected a name"),
        ({"Louisa": ["Loo"], "Lucy": ["LOO"]}, "to both 'Louisa' and 'Lucy'"),
    ],
)
def test_aliases_reject_bad_input(aliases, message):
    with pytest.raises(UsageError, match=message):
        resolve_batch([MARRIAGE], aliases=aliases)


@pytest.mark.parametrize(
    "content",
    [
        '{"Louisa": ["Mrs. Bounderby", "Loo"]}',
        "Hard Times\nname;alias\nLouisa;Mrs. Bounderby;Loo\n",
        "Louisa = Mrs. Bounderby, Loo\n",
        '\ufeffName,Alias\r\n"Louisa","Mrs. Bounderby"\r\nLouisa,Loo\r\n',
    ],
)
def test_read_aliases_accepts_json_lines_and_tables(write_file, content):
    assert read_aliases([str(write_file("aliases.txt", content))], "utf-8") == {"Louisa": ["Mrs. Bounderby", "Loo"]}


@pytest.mark.parametrize(("value", "error"), [("missing.txt", UsageError), ('{"Louisa": ', DataError)])
def test_read_aliases_rejects_bad_values(value, error):
    with pytest.raises(error, match="--aliases"):
        read_aliases([value], "utf-8")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('He said,"Go," and--"stop!"', ['"Go,"', '"stop!"']),
        ("“He said ‘no’ to me.”", ["“He said ‘no’ to me.”"]),
        ("'It's the boys' dog, an' mine,' said he.", ["'It's the boys' dog, an' mine,'"]),
        ("‘Give ’em back,’ she said.", ["‘Give ’em back,’"]),
        ("The boys' dog bit 'em in the '80s, on a 5\" nail.", []),
        ('"One.\n\n"Two."\n\n"Three."', ['"One.\n\n"Two."', '"Three."']),
        ("“One.\r\n“Two.”\r\n“Three.”", ["“One.\r\n“Two.”", "“Three.”"]),
        ('"It is a wrapped\nline," he said.', ['"It is a wrapped\nline,"']),
        ('"Never closed.\n\nHe left. "Wait."', ['"Never closed.', '"Wait."']),
    ],
)
def test_find_quotation_spans_pairs_marks(text, expected):
    spans = find_quotation_spans(text, find_paragraph_starts(text))
    assert [text[start:end] for start, end in spans] == expected


@pytest.mark.parametrize(
    ("marks", "separator"),
    [
        ('""', "\n\n"),
        ("“”", "\n"),
        ("''", "\n\n"),
        ("‘’", "\n\n"),
        pytest.param(
            "‘’",
            " ",
            marks=pytest.mark.xfail(strict=True, raises=AssertionError, reason="in one paragraph, Tom keeps the turn"),
        ),
    ],
)
def test_quotations_alternate_in_untagged_dialogue(marks, separator):
    text = separator.join(DIALOGUE).translate(str.maketrans("<>", marks))
    assert [quotation.name for quotation in resolve(text).quotations] == ["Jane", "Tom", "Jane", "Tom", "Jane"]


def test_quotations_give_offsets_and_no_speaker_to_a_title():
    text = "Ann sat down. “I was born here,” she said.\n\nTom read “Emma” in the garden."
    speech, title = resolve(text).quotations
    assert text[speech.start : speech.end] == speech.text == "“I was born here,”"
    assert speech.speaker.text == "she"
    assert speech.name == "Ann"
    assert title.speaker is None


@pytest.mark.parametrize("text", ["", '"', '"Hello."'])
def test_quotations_have_no_speaker_without_people(text):
    resolution = resolve(text)
    assert resolution.characters == []
    assert [quotation.speaker for quotation in resolution.quotations if quotation.speaker] == []


def test_command_lists_quotations_in_each_format(run_cli, write_file, tmp_path):
    path = write_file("story.txt", '"I am\ntired," said Mrs. Bounderby.')
    arguments = ["resolve", path, "--quotations", "--aliases", "Louisa=Mrs. Bounderby"]
    assert run_cli(*arguments, "--csv", "out.csv").stdout == 'Louisa\t0\t"I am tired,"\n'
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        assert [row["speaker"] for row in csv.DictReader(file)] == ["Mrs. Bounderby"]
    record = json.loads(run_cli(*arguments, "--json", "--csv", "out.csv").stdout)
    assert record["quotations"][0]["speaker"]["text"] == "Mrs. Bounderby"
    assert record["characters"][0]["aliases"] == ["Mrs. Bounderby"]


def test_evaluate_books_counts_an_undetected_quotation_as_wrong(litbank_path):
    scores = cs.evaluate.books(litbank_path)
    assert scores["speaker_accuracy"] == pytest.approx(2 / 3)
    assert scores["character_recall"] == 1


def test_read_litbank_names_the_malformed_line(litbank_path):
    litbank_path.write_text("MENTION\tT0\t9\t0\t9\t0\tMary\tPER\tPROP\n", encoding="utf-8")
    with pytest.raises(DataError, match=r"story\.ann, line 1"):
        read_litbank(litbank_path)
