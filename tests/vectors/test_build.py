import json

import compsem as cs
import pytest


@pytest.fixture(scope="module")
def corpus(topics):
    return cs.Corpus.from_texts(topics)


@pytest.mark.parametrize(
    "options",
    [
        {"epochs": 3},
        {"method": "ppmi", "power": 1},
        {"method": "skipgram", "weighting": "ppmi"},
        {"method": "hybrid", "context": "document"},
        {"method": "lsa", "context": "window"},
        {"method": "glove"},
    ],
    ids=str,
)
def test_build_rejects_options_incompatible_with_method(corpus, options):
    with pytest.raises(cs.UsageError):
        cs.build(corpus, 8, **options)


def test_build_command_saves_same_hybrid_space_as_api(run_cli, write_file, topics, tmp_path):
    path = write_file("t.txt", "\n".join(topics))
    result = json.loads(
        run_cli("build", path, "-o", "s", "--method", "hybrid", "--dim", "9", "--threads", "1", "--json").stdout
    )
    loaded = cs.load(tmp_path / "s")
    direct = cs.build(path, 9, method="hybrid", threads=1)
    assert result["settings"]["skipgram"]["losses"] == direct.losses
    assert loaded.losses == direct.losses
    assert loaded.contexts("t1w1") == direct.contexts("t1w1")
    assert "Loss" in run_cli("info", "s").stdout
