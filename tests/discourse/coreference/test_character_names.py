"""Which names are people's, which of them denote one person, and which character a speaker is."""

from collections import defaultdict

import pytest
from compsem.discourse import resolve
from compsem.discourse.coreference.books.name_spans import find_name_spans
from compsem.discourse.coreference.clustering.name_usage import NameOccurrence
from compsem.discourse.coreference.clustering.name_variants import identify_people
from compsem.discourse.coreference.clustering.person_names import TITLES, PersonName
from compsem.discourse.coreference.mentions.mention import Mention

SENTENCE_LENGTH = 50  # tokens
GENDER_SCORES = {"fanny": -1, "rachel": -1, "anne": -1, "captain": 1}


def group_names(sentences):
    """Return each person's set of names. Commas separate the names of a sentence, and all are in one chain."""
    names = []
    occurrences = []
    for sentence_index, sentence in enumerate(sentences):
        for name in sentence.split(", "):
            first_word, *other_words = words = name.lower().split()
            title = TITLES.get(first_word, "")
            mention = Mention(sentence=sentence_index, head=sentence_index * SENTENCE_LENGTH)
            parsed_name = PersonName(title, tuple(other_words if title else words))
            occurrences.append(NameOccurrence(mention, parsed_name, 0, GENDER_SCORES.get(first_word, 0), False))
            names.append(name)
    names_by_person = defaultdict(set)
    for name, person in zip(names, identify_people(occurrences), strict=True):
        names_by_person[person].add(name)
    return list(names_by_person.values())


def test_identify_people_gives_a_frequent_given_name_to_its_usual_bearer():
    sentences = ["Charles Dale", "Charles"] * 3 + ["Charles"] * 10 + ["Charles Vale"] * 8
    assert group_names(sentences) == [{"Charles Dale", "Charles"}, {"Charles Vale"}]


def test_identify_people_prefers_a_frequent_full_name_to_a_passing_one():
    sentences = ["Jane Dale", "Jane Dale", "Jane"] * 10 + ["Jane Vale", "Jane"]
    assert group_names(sentences) == [{"Jane Dale", "Jane"}, {"Jane Vale"}]


def test_identify_people_keeps_a_frequent_titled_name_whole():
    sentences = ["Captain Dale"] * 12 + ["Captain Hugh Dale", "Edward Dale"]
    assert group_names(sentences) == [{"Captain Dale", "Captain Hugh Dale"}, {"Edward Dale"}]


@pytest.mark.parametrize(
    ("sentences", "person_count"),
    [
        (["Captain Dale", "Fanny Dale"], 2),
        (["Tom Dale", "Mr Dale", "Tom"], 1),
        (["Tom Dale", "Mr Dale, Tom"], 2),
        (["Tom Dale", "Mrs Dale", *["Mr Dale", "Tom"] * 3], 3),
        (["Mr John Dale, Mr Dale"] * 3, 2),
        (["Anne Dale", "Mrs Dale", *["Anne"] * 3], 2),
        (["Howard Dale", *["Colonel Howard"] * 3], 2),
        (["Mrs Rachel", "Rachel"] * 3, 1),
        (["Miss Lizzy", "Lizzy", *["Elizabeth"] * 3], 1),
        (["Lizzy", "Elizabeth"] * 3, 2),
        (["Lizzy, Elizabeth"], 2),
        (["Larry Dale", "Lawrence Vale"], 2),
        (["Aunt Dale", "Anne Dale", "Anne"] * 3, 2),
    ],
)
def test_identify_people_separates_relatives_and_joins_nicknames(sentences, person_count):
    assert len(group_names(sentences)) == person_count


@pytest.mark.usefixtures("english")
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They met Lord de Vere and Mr. O'Hara.", ["Lord de Vere", "Mr. O'Hara"]),
        ("After a week in Australia Mrs. Lynde wrote.", ["Australia", "Mrs. Lynde"]),
        ("Mr. and Mrs. Dale thanked the Captain.", ["Mr. Dale", "Mrs. Dale"]),
        ("Anne Bishop met Guy. Then Bishop left.", ["Anne Bishop", "Guy", "Bishop"]),
        ("We wrote to Mr.\r\nDale about `Carol` today.", ["Mr. Dale"]),
        ("Tell Anne Dale, and tell her now.", ["Anne Dale"]),
    ],
)
def test_find_name_spans_delimits_names(text, expected):
    resolution = resolve(text)
    assert [span.text for span in find_name_spans(resolution.tokens, resolution.mentions)] == expected


@pytest.mark.usefixtures("english")
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sissy curtseyed. Bitzer blinked, and Sleary wiped his eye.", {"Sissy", "Bitzer", "Sleary"}),
        ('"No," said Turkey. "Never," said Turkey. He was drunk.', {"Turkey"}),
        ("Anne stayed at Winthrop in May. She was happy at Winthrop.", {"Anne"}),
        ("Tom joined the Mary Rose. The Mary Rose was old, but the Mary Rose was fast.", {"Tom"}),
        ('"Pooh! Good God!" cried Tom. "Aye, Heaven help us."', {"Tom"}),
        ('"Yes, Guvnor, I will," said Tom. ' * 5, {"Tom"}),
        ("Adam Dale met the clerk. Adams frowned. Adams sighed.", {"Adam Dale", "Adams"}),
        ("Mr Dale bowed to the two Miss Dales.", {"Mr Dale"}),
    ],
)
def test_characters_are_the_named_people(text, expected):
    assert {character.name for character in resolve(text).characters} == expected


@pytest.mark.usefixtures("english")
def test_quotations_name_a_narrator_who_is_addressed():
    turns = ['"Come here, Watson," said Holmes.', '"What is it?" I asked.', '"Nothing, Watson."', '"Good," I said.']
    assert [quotation.name for quotation in resolve("\n\n".join(turns)).quotations] == ["Holmes", "Watson"] * 2


@pytest.mark.usefixtures("english")
def test_quotations_do_not_name_a_speaker_after_the_addressee():
    (quotation,) = resolve('Tom knocked. "Go away, Tom," said the stranger.').quotations
    assert quotation.name is None
