"""Properties that every composition model has."""

import compsem as cs
import numpy as np
import pytest
from compsem import compose
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file
from scipy.sparse import csr_array
from support.composition import DIM, NON_NEGATIVE_SPACE, PAIRS, SPACE, TRIPLES, WORDS, make_random_vectors

WORD = st.sampled_from(WORDS)
ORTHOGONAL_SPACE = cs.Space(["a", "b", "ghost"], [[1, 0], [0, 1], [0, 0]])

_LEXICAL_KEYS = "kind examples shared_strength function_place functions strengths"
_LEXICAL_ARRAYS = "shared bias owners starts inputs outputs"
# The option names, `facts` keys and array names of format version 1.
SAVED_KEYS = {
    "additive": ("normalize", "", ""),
    "multiplicative": ("normalize", "", ""),
    "weighted": ("normalize weights", "kind examples weights", ""),
    "dilation": ("normalize factor", "kind examples factor", ""),
    "full-additive": ("normalize spread", "kind examples shared_strength", "shared bias"),
    "lexical": ("normalize spread function strength", _LEXICAL_KEYS, _LEXICAL_ARRAYS),
    "tensor": ("normalize spread function strength", _LEXICAL_KEYS, _LEXICAL_ARRAYS),
    "metaphors": ("normalize", "kind examples unobserved", "mapping"),
    "cocomposition": ("normalize prototypes", "kind examples words", "partners"),
    "sentences": ("normalize", "examples", ""),
    "kronecker": ("normalize contexts", "", ""),
    "relational": ("normalize contexts", "kind examples", "owners arguments"),
}


@pytest.fixture(scope="module")
def models():
    """Fitted models, each with the length of its phrases."""
    spaces = [NON_NEGATIVE_SPACE, cs.Space(WORDS, csr_array(NON_NEGATIVE_SPACE.vectors))]
    pairs = make_random_vectors(PAIRS)
    triples = make_random_vectors(TRIPLES)
    mixtures = (compose.Additive, compose.Multiplicative, compose.Dilation, compose.WeightedAdditive)
    return [
        *((mixture(space).fit(pairs), 2) for mixture in mixtures for space in spaces),
        (compose.FullAdditive(SPACE).fit(pairs), 2),
        (compose.LexicalFunction(SPACE, strength=1).fit(pairs), 2),
        (compose.Metaphors(SPACE).fit(pairs, {pair: pair[1] < "w2" for pair in PAIRS}), 2),
        (compose.CoComposition(SPACE, prototypes=3).fit(pairs), 2),
        (compose.CoComposition(SPACE, prototypes=3).fit(triples), 3),
        (compose.Tensor(SPACE, strength=1).fit(triples), 3),
        (compose.Syntactic(SPACE).fit({"subject_verb": pairs, "verb_object": pairs}), 3),
        *((compose.Kronecker(space), 3) for space in spaces),
        *((compose.Relational(space, contexts=3).fit(triples), 3) for space in spaces),
    ]


def to_dense(vectors):
    return vectors if isinstance(vectors, np.ndarray) else vectors.toarray()


@given(WORD, WORD)
def test_compose_commutes_only_for_symmetric_mixtures(models, first, second):
    for model, _ in models:
        if model.name in ("additive", "multiplicative"):
            assert np.array_equal(model.compose(first, second), model.compose(second, first))
        elif model.name in ("lexical", "full-additive") and first != second:
            assert not np.allclose(model.compose(first, second), model.compose(second, first), atol=1e-4)


@settings(max_examples=25)
@given(st.lists(st.lists(WORD, min_size=3, max_size=3), min_size=1, max_size=6), st.randoms())
def test_compose_batch_equals_single_calls(models, triples, random):
    for model, phrase_length in models:
        phrases = triples if phrase_length == 3 else [words[: random.randint(1, 3)] for words in triples]
        expected = [model.compose(*words) if len(words) > 1 else model.compose(words) for words in phrases]
        np.testing.assert_allclose(to_dense(model.compose_batch(phrases)), expected, rtol=1e-3, atol=1e-4)


def test_compose_batch_of_no_phrases_has_no_rows(models):
    assert {model.compose_batch([]).shape for model, _ in models} == {(0, DIM)}


def test_save_round_trips_every_model(models, tmp_path):
    for model, phrase_length in models:
        model.save(tmp_path / "model")
        loaded = cs.load(tmp_path / "model")
        phrase = ("w2", "w1", "w12")[:phrase_length]
        assert type(loaded) is type(model)
        assert loaded.settings == model.settings
        np.testing.assert_allclose(loaded.compose(*phrase), model.compose(*phrase), rtol=1e-5, atol=1e-6)
        loaded.require_space(model.space)


def test_save_uses_keys_of_format_version_1(models, tmp_path):
    for model, _ in models:
        option_names, summary_keys, array_names = SAVED_KEYS[model.name]
        model.save(tmp_path / "model")
        paths = [name.split("/") for name in load_file(tmp_path / "model") if name.startswith("model/")]
        assert list(model.settings["options"]) == option_names.split()
        assert list(model.settings["facts"]) == summary_keys.split()
        assert {path[1].split()[0] for path in paths if len(path) == 2} == set(array_names.split())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: compose.Additive(SPACE).compose("w1", "w100"), cs.UnknownWordError, "Near spellings"),
        (lambda: compose.Additive(SPACE).compose_batch(["w1 w2", "w1 x"]), cs.UnknownWordError, "'x'"),
        (lambda: compose.Additive(SPACE).compose(""), cs.DataError, "no word"),
        (lambda: compose.Additive(SPACE).compose("w1", 2), cs.UsageError, "list of words"),
        (lambda: compose.Additive(SPACE).compose_batch("w1 w2"), cs.UsageError, "must be a list"),
        (lambda: compose.Additive(ORTHOGONAL_SPACE).compose("a ghost"), cs.DataError, "'ghost' is zero"),
        (lambda: compose.Multiplicative(ORTHOGONAL_SPACE).compose("a b"), cs.DataError, "share no context"),
        (lambda: compose.Multiplicative(ORTHOGONAL_SPACE).similarity("a", "a b"), cs.DataError, "'a b' a zero vector"),
        (lambda: compose.Kronecker(NON_NEGATIVE_SPACE).compose("w1 w2"), cs.UsageError, "3 words, not 2"),
        (lambda: compose.LexicalFunction(SPACE).compose("w1 w2"), cs.UsageError, "Call fit"),
    ],
)
def test_compose_error_names_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(("phrases", "message"), [(PAIRS[:3], "at least 10 phrases"), (TRIPLES, "all of 2 words")])
def test_fit_rejects_unsuitable_phrases(phrases, message):
    with pytest.raises(cs.DataError, match=message):
        compose.LexicalFunction(SPACE).fit(make_random_vectors(phrases))


def test_constructor_rejects_unsuitable_space(topic_space, topic_counts):
    with pytest.raises(cs.UsageError, match="needs a Space"):
        compose.Additive(topic_counts)
    with pytest.raises(cs.UsageError, match="--method ppmi"):
        compose.Multiplicative(topic_space)
    with pytest.raises(cs.UsageError, match="svd"):
        compose.LexicalFunction(topic_counts.ppmi())


def test_model_rejects_another_space(topics, topic_space, topic_counts):
    observed = compose.observe(cs.Corpus.from_texts(topics), topic_space, [f"the t1w{index}" for index in range(12)])
    other_space = topic_counts.smooth_pmi().svd(16)
    with pytest.raises(cs.UsageError, match="another space"):
        compose.LexicalFunction(other_space).fit(observed)
    with pytest.raises(cs.UsageError, match="another space"):
        compose.Additive(topic_space).require_space(other_space)


def test_compose_suggests_lemma_or_tagged_spelling(write_file, caplog):
    pairs = [("big", "city")] * 30 + [("big", "cities"), ("old", "town"), ("old", "city"), ("big", "town")]
    sentences = (f"1 a {adjective} ADJ _ _ 2 amod _ _\n2 b {noun} NOUN _ _ 0 root _ _\n\n" for adjective, noun in pairs)
    path = write_file("phrases.conllu", "".join(sentences))
    lemma_space = cs.count(cs.Corpus(path, lemmas=True), min_count=1).smooth_pmi()
    tagged_space = cs.count(cs.Corpus(path, lemmas=True, tags=True), min_count=1).smooth_pmi()
    compose.Additive(lemma_space).compose("big cities")
    assert "Did you mean 'city'" in caplog.text
    with pytest.raises(cs.UnknownWordError, match="ask for 'town'"):
        lemma_space["towns"]
    with pytest.raises(cs.UnknownWordError, match="town/noun"):
        tagged_space["town"]
