"""`resolve` and `resolve_batch`, from a text to its links."""

import json
import pickle

import compsem as cs
import pytest
from compsem.discourse import resolve, resolve_batch
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.usefixtures("english")
MODELS = ["fast", "accurate"]
STORY = "Mary Hill sold her boat.\n\nShe gave the money to Tom, and he thanked her because he was poor. The end came."


def describe_links(text, model="fast"):
    descriptions = []
    for link in resolve(text, model=model).pronouns:
        antecedents = " + ".join(antecedent.text for antecedent in link.antecedents)
        descriptions.append(antecedents or ("pleonastic" if link.pronoun.pleonastic else ""))
    return descriptions


def known_failure(reason):
    return pytest.mark.xfail(strict=True, raises=AssertionError, reason=reason)


def read_case(cases, name):
    return (cases / f"pronouns_{name}.txt").read_text().splitlines()


@pytest.mark.parametrize("model", [*MODELS, "salience"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A little girl is at the door — see what she wants, please?", ["A little girl"]),
        ("My dog has hurt his foot — he is in a lot of pain.", ["", "My dog", "My dog"]),
        ("The team played really well, but now they are all very tired.", ["The team"]),
        ("Kim and Sandy are asleep: they are very tired.", ["Kim and Sandy"]),
        ("John cut himself shaving.", ["John"]),
        ("John cut him shaving.", [""]),
        ("It is snowing. It is not easy to think of good examples.", ["pleonastic"] * 2),
        ("It is obvious that Kim snores. It bothers Sandy that Kim snores.", ["pleonastic"] * 2),
    ],
)
def test_resolve_links_textbook_examples(model, text, expected):
    assert describe_links(text, model) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fred went to the shopping centre with Bill. He bought a CD.", ["Fred"]),
        ("Kim has a big car. Sandy has a smaller one. Lee likes to drive it.", ["a smaller one"]),
        ("Bill went with Fred to the Grafton Centre. Kim went with him to Lion Yard.", ["Fred"]),
    ],
    ids=["role", "recency", "parallelism"],
)
def test_salience_follows_preference(text, expected):
    assert describe_links(text, "salience") == expected


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pleonastic", [["pleonastic", "pleonastic", "The ferry"], ["pleonastic"]]),
        ("quoted", [["the girl", "the girl", "the conductor", "the girl"]]),
    ],
)
def test_resolve_links_case_files(cases, model, name, expected):
    assert [describe_links(line, model) for line in read_case(cases, name)] == expected


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("line_index", "expected"),
    [
        (0, ["The baker", "The baker and her nephew"]),
        pytest.param(1, ["The queen + the king"], marks=known_failure("split antecedents are not resolved")),
    ],
)
def test_resolve_links_they_to_both_people(cases, model, line_index, expected):
    assert describe_links(read_case(cases, "coordinated")[line_index], model) == expected


@pytest.mark.parametrize(
    ("model", "line_index", "expected"),
    [
        ("fast", 0, ["A customer", "A customer"]),
        ("accurate", 0, ["A customer", "A customer"]),
        ("fast", 1, ["The nurse"]),
        pytest.param("accurate", 1, ["The nurse"], marks=known_failure("a plural noun competes with the nurse")),
    ],
)
def test_resolve_links_singular_they(cases, model, line_index, expected):
    assert describe_links(read_case(cases, "singular_they")[line_index], model) == expected


@pytest.mark.parametrize("model", MODELS)
def test_resolve_ignores_occupation_as_gender_evidence(model):
    def get_confidences(pronoun):
        texts = [f"The {job} phoned the clerk because {pronoun} was late." for job in ("nurse", "mechanic")]
        return [resolution.pronouns[0].confidence for resolution in resolve_batch(texts, model=model)]

    assert get_confidences("he") == pytest.approx(get_confidences("she"), abs=0.02)


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from(
            ["he", "She", "it", "they", "Mary", "the dog", "said", "and", '"', "’s", ".", ",", "\n\n", "(", "😀", "I"]
        ),
        max_size=25,
    ),
    st.sampled_from(["fast", "pairwise", "salience"]),
)
def test_resolve_gives_exact_disjoint_chains_for_any_text(words, model):
    text = " ".join(words)
    resolution = resolve(text, model=model, explain=True)
    mentions = [mention for chain in resolution.chains for mention in chain]
    assert [text[mention.start : mention.end] for mention in mentions] == [mention.text for mention in mentions]
    assert len(set(mentions)) == len(mentions)
    assert len(resolution.list_boundaries()) == 2 * len(mentions)
    assert resolution.rewrite(1) == text
    assert isinstance(resolution.rewrite(0), str)


@pytest.mark.parametrize("model", MODELS)
def test_resolve_batch_accepts_texts_without_chains(model):
    texts = ["", " \n", "Rain fell."]
    resolutions = list(resolve_batch(texts, model=model))
    assert [resolution.chains for resolution in resolutions] == [[], [], []]
    assert [resolution.rewrite() for resolution in resolutions] == texts


@pytest.mark.parametrize("model", MODELS)
def test_resolve_accepts_unpunctuated_text(model):
    assert len(resolve("mary saw her dog and she fed it " * 120, model=model).pronouns) == 360


@pytest.mark.parametrize(
    ("continuation", "is_quoted"), [("", False), ('\n\n"That is all."', True), ("\n\nThat is all.", False)]
)
def test_resolve_ignores_stray_quotation_mark_before_long_paragraph(continuation, is_quoted):
    assert resolve('"' + "The widow sold her boat. " * 60 + continuation).pronouns[59].quoted == is_quoted


def test_resolve_reads_file_as_one_text(write_file):
    path = write_file("story.txt", "\ufeff" + STORY)
    resolutions = [resolve(path), *resolve_batch([path]), *resolve_batch(cs.Corpus(path))]
    assert [resolution.rewrite() for resolution in resolutions] == [resolve(STORY).rewrite()] * 3


def test_resolve_rejects_file_name_as_string(write_file, monkeypatch):
    monkeypatch.chdir(write_file("story.txt", STORY).parent)
    with pytest.raises(cs.UsageError, match=r"Path\('story.txt'\)"):
        resolve("story.txt")


def test_resolution_survives_pickling():
    resolution = resolve(STORY)
    assert pickle.loads(pickle.dumps(resolution)).rewrite() == resolution.rewrite()


def test_mention_attributes_behave_as_strings():
    resolution = resolve(STORY)
    mention = resolution.mentions[0]
    assert repr([mention.form, mention.number, mention.role]) == "['proper', 'singular', 'subject']"
    assert json.dumps(mention.animacy) == '"person"'
    assert {type(value) for value in resolution.rows()[0].values()} == {str, int}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("line_index", "expected"),
    [
        (0, "Ann bought a table. The table was cheap."),
        (1, "Kubernetes is a container orchestrator. Kubernetes was designed by Google."),
        (2, "The Nile is a river in Africa. The Nile is 6,853 km long. The Nile's basin covers eleven countries."),
    ],
    ids=["table", "kubernetes", "nile"],
)
def test_rewrite_replaces_it_in_short_text(cases, model, line_index, expected):
    text = (cases / "reported/coreference_simple_it.txt").read_text().splitlines()[line_index]
    assert resolve(text, model=model).rewrite() == expected


@pytest.mark.parametrize("model", MODELS)
def test_resolve_links_it_to_indefinite_object(cases, model):
    assert describe_links(cases / "reported/coreference_simple_it.txt", model)[0] == "a table"


@pytest.mark.parametrize("model", MODELS)
def test_rewrite_leaves_generic_they(cases, model):
    resolution = resolve(cases / "reported/rewrite_generic_they.txt", model=model)
    assert resolution.rewrite() == resolution.text


@pytest.mark.parametrize("model", MODELS)
def test_resolve_does_not_link_identifying_it(cases, model):
    assert "the bell" not in describe_links(cases / "reported/coreference_identifying_it.txt", model)


def test_resolve_batch_gives_same_confidences_as_single_texts():
    texts = ["Mary sold her boat.", STORY, "The engine stopped because it was old."]
    batched = [link.confidence for resolution in resolve_batch(texts, model="accurate") for link in resolution.pronouns]
    expected = [link.confidence for text in texts for link in resolve(text, model="accurate").pronouns]
    assert batched == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tom: My brother called.\nSam: What did he want?\nTom: Money.", ["My brother", "he"]),
        ("Joe: The new guy is late.\nBob: He is always late.", ["The new guy", "He"]),
    ],
)
def test_resolve_does_not_link_speaker_label_to_noun_of_previous_turn(model, text, expected):
    chains = resolve(text, model=model, markup="transcript").chains
    assert expected in [[mention.text for mention in chain] for chain in chains]
