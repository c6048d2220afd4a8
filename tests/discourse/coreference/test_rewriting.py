"""Replacing pronouns with noun phrases."""

import pytest
from compsem.discourse import resolve, resolve_batch
from support.linked_texts import link_pronouns, set_antecedents

pytestmark = pytest.mark.usefixtures("english")


def replace_with_first_mention(text, skipped_pronoun=None):
    resolution = resolve(text)
    pronouns = [link.pronoun for link in resolution.pronouns if link.pronoun.text != skipped_pronoun]
    assert pronouns
    return set_antecedents(resolution, dict.fromkeys(pronouns, resolution.mentions[0])).rewrite()


@pytest.mark.parametrize("model", ["fast", "accurate"])
def test_rewrite_replaces_pronouns_in_case_files(cases, model):
    lines = (cases / "pronouns_her.txt").read_text().splitlines()
    (quotation,) = (cases / "pronouns_quoted.txt").read_text().splitlines()
    assert [resolution.rewrite(0.3) for resolution in resolve_batch([*lines, quotation], model=model)] == [
        "The widow sold the widow's boat. The buyer paid the widow in cash. The nets were the widow's too.",
        "The twins washed the twins' bikes. The twins are proud of the bikes.",
        "The boy hurt himself. The boy's knee bled.",
        quotation,
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A guest arrived. They were cross and want tea.", "A guest arrived. The guest was cross and wants tea."),
        (
            "A guest arrived. They don't stay, and they've left.",
            "A guest arrived. The guest doesn't stay, and the guest has left.",
        ),
        (
            "Ann Lee, a pilot, left. She’s gone home; she’d seen her cat.",
            "Ann Lee, a pilot, left. Ann Lee has gone home; Ann Lee had seen Ann Lee’s cat.",
        ),
        ("The men left. We saw their car, didn't they?", "The men left. We saw the men's car, didn't they?"),
        (
            "The firm grew. They hire, train and promote staff.",
            "The firm grew. The firm hires, trains and promotes staff.",
        ),
        ("The table sold. It's arrived.", "The table sold. The table has arrived."),
        ("The U.S. grew. We admire it.", "The U.S. grew. We admire the U.S."),
        ("The Queen opened her eyes.", "The Queen opened the Queen's eyes."),
        ("Captain Dale turned his back.", "Captain Dale turned Captain Dale's back."),
    ],
)
def test_replacements_are_grammatical(text, expected):
    assert replace_with_first_mention(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "The team left. They are all tired.",
        "A pilot left. He or she was tired.",
        "Every child left. She was tired.",
        "Mary said that _her_ boat was sold.",
        "Mary was vexed. It made her regret that.",
        "Mary left. We followed her up stairs.",
        "The bush grew, and they were glad.",
        "The Dales came, and she left.",
        "Mary left. The child was on her own.",
        "The cakes were good. We ate them all.",
        "A pilot left with his/her bag.",
        "Tom arrived. He is Tom.",
        "Tom arrived. He who laughs lasts.",
        "Tom arrived. S/he is late.",
        "The boys came. The two of them sang.",
        "The grass grew. Ann did it.",
    ],
)
def test_replacements_skip_pronouns_that_would_be_ungrammatical(text):
    assert replace_with_first_mention(text, skipped_pronoun="It") == text


@pytest.mark.parametrize(
    ("text", "antecedents", "expected"),
    [
        ("Ann bought a table. It was cheap.", {"It": "a table"}, "The table was cheap."),
        ("The Nile is a river. Its basin is wide.", {"Its": "a river"}, "The Nile's basin is wide."),
        ("Kubernetes is a tool. It is free.", {"It": "Kubernetes"}, "Kubernetes is free."),
        ("General Motors grew. It's rich.", {"It": "General Motors"}, "General Motors is rich."),
        ("We like eBay. It is cheap.", {"It": "eBay"}, "eBay is cheap."),
        ("Two men came. We fed them.", {"them": "Two men"}, "We fed the two men."),
        ("A lot of people came. They sang.", {"They": "A lot of people"}, "The people sang."),
        ("A man and a dog came. They sat.", {"They": "A man and a dog"}, "The man and the dog sat."),
        ("Researchers at MIT came. They sang.", {"They": "Researchers at MIT"}, "The researchers sang."),
        ("Many Americans came. They sang.", {"They": "Many Americans"}, "The Americans sang."),
        ("One of the servers failed. It was old.", {"It": "One of the servers"}, "The server was old."),
        ("Two of the servers failed. They were old.", {"They": "Two of the servers"}, "The two servers were old."),
        ("An engineer named Tom Hill came. He sat.", {"He": "An engineer named Tom Hill"}, "Tom Hill sat."),
        ("Dr. van der Berg arrived. He sat.", {"He": "Dr. van der Berg"}, "Dr. van der Berg sat."),
        ("The Duke of York came. He sat.", {"He": "The Duke of York"}, "The Duke of York sat."),
        ("The United States grew. Its army won.", {"Its": "The United States"}, "The United States' army won."),
        ("npm is a tool. It is free.", {"It": "npm"}, "npm is free."),
        ("grace opened the door. She left.", {"She": "grace"}, "Grace left."),
        ("Flask is small. We like it.", {"it": "Flask"}, "We like Flask."),
        ("`Parser` reads a file. It is fast.", {"It": "`Parser`"}, "`Parser` is fast."),
        ("Prices rose. We hate them.", {"them": "Prices"}, "We hate prices."),
    ],
)
def test_rewrite_builds_definite_phrase(text, antecedents, expected):
    assert link_pronouns(text, antecedents).rewrite().endswith(f". {expected}")


@pytest.mark.parametrize("name", ["Grace", "Hope", "Rose", "Faith", "Dawn", "Joy", "Patience", "Amber"])
def test_rewrite_preserves_capital_of_name_that_is_also_a_noun(name):
    resolution = link_pronouns(f"{name} opened the door, and then she left.", {"she": name})
    assert resolution.rewrite() == f"{name} opened the door, and then {name} left."


@pytest.mark.parametrize(
    ("text", "antecedents", "expected"),
    [
        (
            "The pilot and his daughter came. They sat.",
            {"his": "The pilot", "They": "The pilot and his daughter"},
            "The pilot and the pilot's daughter sat.",
        ),
        (
            "The pilot and his daughter came. They sat.",
            {"They": "The pilot and his daughter"},
            "The pilot and the daughter sat.",
        ),
        ("Tom met his sister. She sat.", {"his": "Tom", "She": "his sister"}, "Tom's sister sat."),
        ("Tom came. He and Mary sang. We fed them.", {"He": "Tom", "them": "He and Mary"}, "We fed Tom and Mary."),
        ("He and Mary sang. We fed them.", {"them": "He and Mary"}, "We fed them."),
        ("My aunt came. She sat.", {"She": "My aunt"}, "My aunt sat."),
        ('"My aunt came," said Tom. She sat.', {"She": "My aunt"}, "She sat."),
        ('"My aunt came," said Tom. She sat.', {"My": "Tom", "She": "My aunt"}, "Tom's aunt sat."),
    ],
)
def test_rewrite_rewrites_pronouns_inside_inserted_phrase(text, antecedents, expected):
    assert link_pronouns(text, antecedents).rewrite().endswith(f". {expected}")


def test_rewrite_uses_another_mention_for_demonstrative_antecedent():
    resolution = link_pronouns("We saw a lamp. That was new. It shone.", {"That": "a lamp", "It": "That"})
    assert resolution.rewrite() == "We saw a lamp. That was new. The lamp shone."


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Susan came. He sat. He slept.", "Susan came. Susan sat. Susan slept."), ("Susan came. He sat.",) * 2],
)
def test_rewrite_lets_several_pronouns_override_gender_of_given_name(text, expected):
    assert link_pronouns(text, {"He": "Susan"}).rewrite() == expected


def test_rewrite_omits_appositives_from_coordination():
    resolution = resolve("Ann Lee, a pilot, and Tom Hill left. They came back.")
    coordination = next(mention for mention in resolution.mentions if mention.coordinated)
    rewritten = set_antecedents(resolution, {resolution.pronouns[0].pronoun: coordination}).rewrite()
    assert rewritten.endswith(". Ann Lee and Tom Hill came back.")
