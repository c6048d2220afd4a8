"""Clustering: people's names, and chains in long texts."""

import random

import pytest
from compsem.discourse import resolve
from compsem.discourse.coreference.clustering.person_names import PersonName, infer_name_genders
from compsem.discourse.coreference.mentions.attributes import Gender
from compsem.discourse.coreference.scoring.pairs import ScoredMention

pytestmark = pytest.mark.usefixtures("english")
KIM = PersonName("", ("kim",))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Mrs Dale was pretty. Admiral Dale came in, and he sat down.", {"Mrs Dale", "Admiral Dale"}),
        ("Miss Dale sang, and Mrs Dale was proud of her.", {"Miss Dale", "Mrs Dale"}),
        (
            "Mrs Peter came in, and she sat down. Peter took his gun. Peter said that he was late.",
            {"Mrs Peter", "Peter"},
        ),
    ],
)
def test_clustering_separates_people_with_one_surname(text, names):
    resolution = resolve(text)
    assert {mention.text for mention in resolution.mentions if mention.name} == names
    name_counts = [len({mention.text for mention in chain if mention.name}) for chain in resolution.chains]
    assert max(name_counts) == 1


def test_characters_keep_their_names_and_pronouns_in_a_book():
    rng = random.Random(0)
    pronoun_by_name = {"Edith": "she", "Clara": "she", "Thorne": "he", "Mr Vale": "he"}
    templates = [
        "{0} opened the door, and {1} looked out. {2} was waiting in the yard.",
        "{0} said that {1} would write to {2}.",
        "When {2} had gone, {0} sat down. Then {1} began to read.",
    ]
    paragraphs = []
    for _ in range(150):
        subject, other = rng.sample(sorted(pronoun_by_name), 2)
        paragraphs.append(rng.choice(templates).format(subject, pronoun_by_name[subject], other))
    characters = resolve("\n\n".join(paragraphs)).characters
    assert sorted(character.name for character in characters) == sorted(pronoun_by_name)
    for character in characters:
        assert {mention.text for mention in character.mentions} == {character.name, pronoun_by_name[character.name]}


def test_chain_spans_a_long_gap():
    story = "Mary Hill sold her boat. She gave the money to her brother, and he thanked her."
    resolution = resolve("\n\n".join([story, *["The rain fell on the roofs of the town."] * 800, story]))
    assert any(chain[0].start == 0 and chain[-1].end == len(resolution.text) - 1 for chain in resolution.chains)


@pytest.mark.parametrize(
    ("masculine_count", "feminine_count", "expected"),
    [(2, 0, {}), (5, 0, {KIM: Gender.MASCULINE}), (0, 5, {KIM: Gender.FEMININE}), (5, 3, {})],
)
def test_infer_name_genders_needs_several_agreeing_pronouns(masculine_count, feminine_count, expected):
    mentions = resolve("Kim saw him, and she left.").mentions
    assert [mention.text for mention in mentions] == ["Kim", "him", "she"]
    masculine_vote = ScoredMention(anaphor=1, candidates=[0], scores=[9.0])
    feminine_vote = ScoredMention(anaphor=2, candidates=[0], scores=[9.0])
    votes = [masculine_vote] * masculine_count + [feminine_vote] * feminine_count
    assert infer_name_genders([KIM, None, None], mentions, votes) == expected


def test_object_pronoun_is_disjoint_from_subject_of_coordinated_verbs():
    (link,) = resolve("The farmer waved at the pilot and then thanked him.").pronouns
    assert link.antecedent.text == "the pilot"
