"""Training: learning, early stopping, seeds and checkpoints."""

from collections import Counter

import compsem as cs
import numpy as np
import pytest

torch = pytest.importorskip("torch")
from compsem.neural.config import Settings, Task  # noqa: E402
from compsem.neural.data.example_reader import ExampleReader  # noqa: E402
from compsem.neural.preparation import prepare_model  # noqa: E402
from compsem.neural.trainer import Trainer  # noqa: E402


def prepare_untrained(trees, **options):
    examples = ExampleReader().read_examples(trees, Task.SENTIMENT)
    model, (encoded,) = prepare_model(Task.SENTIMENT, [examples], Settings(dim=8, state_dim=8, **options))
    return model, encoded


@pytest.mark.parametrize("name", ["nary", "childsum"])
def test_tree_lstm_learns_negation_in_raw_text(name, train_small, reviews, tmp_path):
    train_small(reviews, model=name, rate=0.2).save(tmp_path / "model")
    model = cs.load(tmp_path / "model")
    predictions = model.predict(["I like it", "I don't like it", "I DON’T like it", "I dont like it"])
    assert [prediction.label for prediction in predictions] == ["3", "1", "1", "1"]
    assert str(predictions[1].tree) == "(1 (2 I) (1 (2 (2 do) (2 n't)) (3 (3 like) (2 it))))"
    assert model.score(reviews) == {
        "accuracy": 1,
        "macro_f1": 1,
        "balanced_accuracy": 1,
        "majority_accuracy": max(Counter(tree.label for tree in reviews).values()) / 400,
        "accuracy_predicted_trees": 1,
        "examples": 400,
        "unknown_words": 0,
    }


@pytest.mark.parametrize("name", ["tanh", "bow", "cbow", "deep-cbow", "rnn", "lstm", "bilstm"])
def test_other_networks_learn_verbs(name, train_small, reviews):
    affirmative = [tree for tree in reviews if len(tree.words) == 3]
    assert train_small(affirmative, model=name, rate=0.1).predict("We hate them").label == "0"


def test_binary_drops_neutral_sentences(train_small, reviews, cases):
    model = train_small(reviews, None, cases / "trees_sentiment.txt", binary=True, epochs=1)
    assert model.facts["test"]["examples"] == 2
    assert list(model.predict("it").probabilities) == ["negative", "positive"]


def test_checkpoint_resumes_exactly_and_only_its_own_run(train_small, reviews, tmp_path, caplog):
    def train(**options):
        return train_small(reviews[:200], reviews[200:], **options)

    checkpoint = tmp_path / "checkpoint"
    rng_state = torch.get_rng_state()
    interrupted = train(epochs=2, checkpoint=checkpoint)
    assert train(epochs=2, checkpoint=checkpoint).facts["epochs"] == interrupted.facts["epochs"]
    resumed = train(epochs=4, checkpoint=checkpoint)
    uninterrupted = train(epochs=4)
    assert resumed.facts["epochs"][:2] == interrupted.facts["epochs"]
    np.testing.assert_equal(resumed.copy_weights(), uninterrupted.copy_weights())
    assert torch.equal(rng_state, torch.get_rng_state())

    reseeded = train(epochs=4, seed=1, checkpoint=checkpoint)
    assert "from scratch" in caplog.text
    assert not np.array_equal(reseeded.copy_weights()["table"], uninterrupted.copy_weights()["table"])


def test_checkpoint_never_replaces_another_file(train_small, reviews, write_file):
    notes = write_file("notes.txt", "my notes")
    with pytest.raises(cs.UsageError, match="is not a checkpoint"):
        train_small(reviews, checkpoint=notes)
    assert notes.read_text() == "my notes"


def test_saved_files_hold_no_path_or_dropped_text(train_small, write_file, tmp_path):
    table = write_file("private/train.csv", "text,label\n" + "a fine film,4\na dull film,0\nconfidential,2\n" * 10)
    vectors = write_file("private/vectors.txt", "fine 1 0\ndull 0 1\n")
    options = {"model": "cbow", "binary": True, "vectors": vectors, "checkpoint": tmp_path / "checkpoint"}
    train_small(table, table, table, **options).save(tmp_path / "model")
    assert b"film" in (tmp_path / "model").read_bytes()
    for name in ("model", "checkpoint"):
        content = (tmp_path / name).read_bytes()
        assert tmp_path.name.encode() not in content
        assert b"confidential" not in content


@pytest.mark.parametrize("seed", [1, 4096, 2**32])
def test_seeds_have_distinct_dropout_streams(reviews, seed):
    def draw_after_epoch(seed):
        model, examples = prepare_untrained(reviews[:30], seed=seed)
        trainer = Trainer(model)
        trainer.train_epoch(examples, 1)
        return torch.rand(8, generator=trainer.step.generator)

    assert torch.equal(draw_after_epoch(seed), draw_after_epoch(seed))
    assert not torch.equal(draw_after_epoch(0), draw_after_epoch(seed))


def test_wide_seeds_have_distinct_initial_weights(reviews):
    first, _ = prepare_untrained(reviews[:30], seed=0)
    second, _ = prepare_untrained(reviews[:30], seed=2**32)
    assert not torch.equal(first.network.weight, second.network.weight)


def test_fit_stops_early_and_restores_best_epoch(train_small, reviews):
    inverted = [(tree, str(4 - int(tree.label))) for tree in reviews[:50]]
    model = train_small(reviews, inverted, patience=2)
    epochs = model.facts["epochs"]
    assert len(epochs) == model.facts["best_epoch"] + 2
    assert len(epochs) < 8
    assert model.score(inverted)["accuracy"] == max(epoch["dev_accuracy"] for epoch in epochs)


@pytest.mark.parametrize("rate", [0, None])
def test_embedding_rate_freezes_or_tunes_vectors(train_small, reviews, rate):
    space = cs.Space(["like", "love", "hate", "adore"], np.eye(4) + 0.1)
    model = train_small(reviews, vectors=space, embedding_rate=rate, epochs=1)
    like, adore = model.embeddings.table[model.embeddings.find_rows(["Like", "adore"])].numpy()
    assert space.similarity(adore, "adore") == pytest.approx(1)
    assert (space.similarity(like, "like") == pytest.approx(1)) == (rate == 0)


@pytest.mark.parametrize("name", ["nary", "childsum", "tanh", "lstm"])
def test_train_step_never_reads_from_device(reviews, name):
    """A tensor on the meta device has no values, so any synchronization would fail."""
    model, examples = prepare_untrained(reviews[:30], model=name)
    assert Trainer(model.to("meta")).train_step(examples).is_meta


def test_train_sentiment_rejects_bad_arguments(train_small, reviews):
    with pytest.raises(cs.DataError, match="Example 1: the label '7'"):
        train_small(reviews, [("fine", "7")])
    with pytest.raises(cs.DataError, match="1 distinct labels"):
        train_small([("fine", "a")] * 20, model="cbow")
    with pytest.raises(cs.DataError, match="no label at its root"):
        train_small([cs.Tree.from_transitions(["a"], "S")] * 20)
    with pytest.raises(cs.UsageError, match="cannot use the device"):
        train_small(reviews, device="cuda:99")
    with pytest.raises(TypeError, match="epoch"):
        train_small(reviews, epoch=3)


@pytest.mark.parametrize("seed", range(6))
def test_dev_split_keeps_rare_classes_in_training(train_small, seed):
    rows = [("fine", "good"), ("dull", "bad")] * 15 + [("so so", f"rare{number}") for number in range(10)]
    assert len(train_small(rows, model="bow", epochs=1, seed=seed).classes) == 12


def test_train_sentiment_logs_vector_coverage(train_small, reviews, caplog):
    with caplog.at_level("INFO", "compsem"):
        train_small(reviews, vectors=cs.Space(["like", "it", "zebra"], np.eye(3)), epochs=1)
    assert "2 of the training set's 11 words have a vector" in caplog.text
