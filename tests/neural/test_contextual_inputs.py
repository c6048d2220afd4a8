"""An encoder's states as the leaves of a tree."""

import copy
import json

import compsem as cs
import numpy as np
import pytest
from compsem.encoders import Encoder, load_encoder
from compsem.encoders.sentences import compute_sentence_states
from support.in_process_cli import invoke_cli

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")
from compsem.neural.capture import graphs  # noqa: E402
from support.checkpoints import save_checkpoint  # noqa: E402
from support.graph_emulation import EmulatedRecorder  # noqa: E402

SUBWORDS = ["i", "we", "do", "n", "'", "t", "like", "love", "dis", "##like", "hate", "it", "this", "them"]


@pytest.fixture(scope="module")
def encoder_directory(tmp_path_factory):
    return save_checkpoint(tmp_path_factory.mktemp("tiny"), words=SUBWORDS)


@pytest.fixture
def encoded_counts(monkeypatch):
    """The number of sentences in each call of the encoder."""
    counts = []
    compute_word_states = Encoder.compute_word_states

    def count_sentences(encoder, texts):
        counts.append(len(texts))
        return compute_word_states(encoder, texts)

    monkeypatch.setattr(Encoder, "compute_word_states", count_sentences)
    return counts


def test_batched_states_equal_those_of_each_sentence(encoder_directory):
    encoder = load_encoder(encoder_directory, None, "cpu")
    sentences = [["dislike", "it"], ["I", "do", "n't", "like", "it"], ["zebra"], ["dislike", "this"] * 150]
    subword_ids = [encoder.tokenize_words(words, [True] * len(words)) for words in sentences]
    for actual, ids in zip(compute_sentence_states(encoder, subword_ids), subword_ids, strict=True):
        np.testing.assert_allclose(actual, encoder.compute_word_states([ids])[0], atol=0.05)


def test_encoder_model_learns_and_survives_saving(train_small, reviews, encoder_directory, encoded_counts, tmp_path):
    model = train_small(reviews, reviews[:40], encoder=encoder_directory, rate=0.3, epochs=5)
    distinct_counts = [len({tuple(tree.words) for tree in trees}) for trees in (reviews, reviews[:40])]
    assert sum(encoded_counts) == sum(distinct_counts)
    assert model.score(reviews)["accuracy"] > 0.9
    assert model.predict("I like zebras").unknown == []

    model.save(tmp_path / "model")
    assert str(encoder_directory.parent).encode() not in (tmp_path / "model").read_bytes()
    loaded = cs.load(tmp_path / "model")
    with pytest.raises(cs.UsageError, match="local directory"):
        loaded.predict("I like it")
    with pytest.raises(cs.DataError, match="another encoder"):
        loaded.load_encoder(save_checkpoint(tmp_path / "other", words=SUBWORDS, seed=1))
    assert loaded.load_encoder(encoder_directory).predict(reviews[:5]) == model.predict(reviews[:5])

    batch = cs.batch_trees(reviews[:5])
    root_states = copy.deepcopy(loaded).network(batch, loaded.inputs(batch)).root.detach()
    np.testing.assert_allclose(root_states, model.vectors(reviews[:5]), atol=1e-5)


def test_encoder_cache_is_reused_and_repaired(train_small, reviews, encoder_directory, encoded_counts, tmp_path):
    def train(**options):
        encoded_counts.clear()
        model = train_small(reviews[:40], encoder=encoder_directory, encoder_cache=tmp_path, epochs=1, **options)
        return model.copy_weights()

    expected = train()
    np.testing.assert_equal(train(), expected)
    assert not encoded_counts
    next(tmp_path.iterdir()).write_bytes(b"damaged")
    np.testing.assert_equal(train(), expected)
    assert len(encoded_counts) == 1
    train(layers=1)
    assert len(encoded_counts) == 2


def test_captured_training_reads_encoder_states(train_small, reviews, encoder_directory, monkeypatch, caplog):
    options = {"encoder": encoder_directory, "epochs": 1, "dropout": 0, "batch_size": 8}
    expected = train_small(reviews[:30], **options)
    monkeypatch.setattr(graphs, "create_recorder", lambda device: EmulatedRecorder())
    torch.testing.assert_close(
        train_small(reviews[:30], **options).get_weights(), expected.get_weights(), atol=2e-4, rtol=1e-3
    )
    assert "without CUDA graphs" not in caplog.text


def test_commands_take_an_encoder(reviews, encoder_directory, tmp_path):
    cs.write_trees(reviews[:30], tmp_path / "trees.txt")
    options = ["--train", tmp_path / "trees.txt", "--encoder", encoder_directory, "--layers", 1, "--epochs", 1]
    result = json.loads(invoke_cli("train", "sentiment", *options, "-o", tmp_path / "m", "--json"))
    assert result["layers"] == 1
    assert result["rate"] == 0.02
    assert "I like it" in invoke_cli("predict", tmp_path / "m", "I like it", "--encoder", encoder_directory)
    assert "macro_f1" in invoke_cli("evaluate", tmp_path / "m", tmp_path / "trees.txt", "--encoder", encoder_directory)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vectors": "glove.txt"}, "either vectors or encoder"),
        ({"embedding_rate": 0.1}, "frozen"),
        ({"model": "bow"}, "no encoder"),
        ({"encoder": None, "layers": 2}, "need an encoder"),
    ],
)
def test_encoder_rejects_conflicting_options(train_small, reviews, encoder_directory, options, message):
    with pytest.raises(cs.UsageError, match=message):
        train_small(reviews, **{"encoder": encoder_directory} | options)
