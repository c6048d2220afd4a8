"""Prediction, and task models as PyTorch modules."""

import copy
import dataclasses
import pickle

import compsem as cs
import numpy as np
import pytest

torch = pytest.importorskip("torch")


def remove_supervision_record(model):
    """Give a model the metadata that release 0.3.0 saved."""
    model.metadata = dataclasses.replace(model.metadata, supervision=None)


def assert_labels_only_root(model):
    prediction = model.predict(cs.Tree.from_transitions(["I", "like", "it"], "SSSRR"))
    assert not model.predicts_phrases
    assert [phrase.label for phrase in prediction.phrases] == [prediction.label]
    assert [row["text"] for row in prediction.rows()] == ["I like it"]
    assert prediction.to_html().count('class="node"') == 1


def test_predict_reports_unknown_words(classifier):
    assert classifier.predict("I like zebras").unknown == ["zebras"]


def test_predict_rejects_empty_text(classifier):
    with pytest.raises(cs.DataError, match="Text 2 is empty"):
        classifier.predict(["a", " "])


@pytest.mark.parametrize("source", ["option", "tuples", "brackets"])
def test_predict_labels_only_root_without_phrase_labels(source, train_small, reviews, tmp_path):
    if source == "option":
        model = train_small(reviews, nodes=False, epochs=1)
    elif source == "tuples":
        model = train_small([(tree, tree.label) for tree in reviews], epochs=1)
    else:
        trees = [dataclasses.replace(tree, labels=[""] * tree.root + [tree.label]) for tree in reviews]
        model = train_small(trees, epochs=1)
    model.save(tmp_path / "model")
    assert_labels_only_root(cs.load(tmp_path / "model"))


def test_predicts_phrases_is_inferred_for_old_files(classifier, train_small, reviews):
    phrase_model = copy.deepcopy(classifier)
    remove_supervision_record(phrase_model)
    assert phrase_model.predicts_phrases

    parsed = [(cs.Tree.from_heads(tree.words[-2:], [None, 0]), tree.label) for tree in reviews]
    for model in (train_small(parsed, epochs=1), train_small(reviews, nodes=False, epochs=1)):
        remove_supervision_record(model)
        assert_labels_only_root(model)


def test_network_and_head_accept_tree_batch(classifier, reviews):
    batch = cs.batch_trees(reviews[:20])
    states = classifier.network(batch, classifier.inputs(batch))
    np.testing.assert_allclose(classifier.vectors(reviews[:20]), states.root.detach(), atol=1e-5)
    assert [classifier.classes[index] for index in classifier.head(states.nodes).argmax(1)] == batch.labels


def test_forward_rejects_uncollated_batch(classifier, reviews):
    with pytest.raises(cs.UsageError, match=r"model\.collate"):
        classifier(cs.batch_trees(reviews[:2]))


def test_forward_applies_dropout_only_in_training_mode(classifier, reviews):
    batch = pickle.loads(pickle.dumps(classifier.collate))(classifier.encode(reviews[:20]))
    assert torch.equal(classifier(batch).argmax(1), batch.targets)
    assert torch.equal(classifier(batch), classifier(batch))
    model = copy.deepcopy(classifier).train()
    assert not torch.equal(model(batch), model(batch))
    assert model.predict("I like it") == classifier.predict("I like it")


@pytest.mark.parametrize("task", ["sentiment", "relatedness", "entailment"])
def test_data_loader_loop_reduces_loss(task, train_small, reviews):
    if task == "sentiment":
        examples = reviews[:100]
        model = train_small(examples, epochs=1, rate=1e-6)
    else:
        examples = [(tree, reviews[0], tree.label) for tree in reviews[:100]]
        model = cs.neural.train_pairs(examples, task=task, dim=12, state_dim=12, epochs=1, rate=1e-6)
    dataset = model.encode(examples)
    whole_batch = model.collate(dataset)
    initial_loss = model.compute_loss(model(whole_batch), whole_batch)
    optimizer = torch.optim.Adam(model.parameters(), 0.05)
    for _ in range(10):
        for batch in torch.utils.data.DataLoader(dataset, 25, collate_fn=model.collate):
            optimizer.zero_grad()
            model.compute_loss(model(batch), batch).backward()
            optimizer.step()
    assert model.compute_loss(model(whole_batch), whole_batch) < 0.8 * initial_loss
