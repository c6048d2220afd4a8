"""Training, applying and evaluating composition models from the command line."""

import json


def test_commands_train_apply_and_evaluate_every_model(call_cli, gum, data, write_file, english):
    call_cli("build", gum, "-o", "gum.space", "--lemmas", "--dim", 30, "--min-count", 2)
    call_cli("build", gum, "-o", "other.space", "--lemmas", "--dim", 30, "--window", 2)
    for name in ("weighted", "dilation", "full-additive", "lexical", "tensor", "sentences"):
        result = call_cli("train", name, "gum.space", gum, "-o", f"{name}.model", "--min-count", 1, "--json")
        assert json.loads(result.stdout)["settings"]["facts"]["examples"] > 1000
    assert "lexical, examples" in call_cli("info", "lexical.model").stdout

    neighbors = call_cli("compose", "gum.space", "old man", "--model", "lexical.model", "-k", 3).stdout
    assert neighbors == call_cli("compose", "lexical.model", "old man", "-k", 3).stdout
    assert len(neighbors.splitlines()) == 3
    cosines = json.loads(call_cli("compose", "sentences.model", "Dogs eat.", "--to", "Men eat.", "--json").stdout)
    assert 0 < cosines["Dogs eat."] < 1
    assert "another space" in call_cli("compose", "other.space", "old man", "--model", "lexical.model", code=2).stderr
    assert "compsem train lexical" in call_cli("compose", "gum.space", "old man", "--model", "lexical", code=2).stderr

    call_cli(
        "train", "senses", "gum.space", gum, "-o", "senses.model", "--words", write_file("words.txt", "time\nwork\n")
    )
    labels = data / "phrases/AN-phrase-annotations.csv"
    call_cli("train", "metaphor-classifier", "gum.space", labels, "-o", "classifier.model")
    call_cli("train", "metaphors", "gum.space", labels, gum, "-o", "metaphors.model")

    test_sets = [path for path in sorted((data / "phrases").iterdir()) if path.suffix != ".md" and path != labels]
    assert "--corpus" in call_cli("evaluate", "gum.space", data / "phrases/reddy2011.tsv", code=2).stderr
    scores = json.loads(call_cli("evaluate", "gum.space", *test_sets, "--corpus", gum, "--json").stdout)
    assert [score["total"] for score in scores] == [281, 199, 108, 108, 120, 108, 108, 108, 90, 200, 200, 222]
    assert json.loads(call_cli("evaluate", "gum.space", labels, "--json").stdout)[0]["f1"] > 0.6
