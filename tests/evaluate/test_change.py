import json
import string
import unicodedata

import compsem as cs
import numpy as np
import pytest
from compsem.analysis.contextual import embed_usages, load_usage_encoder
from compsem.analysis.targets import Usage
from compsem.cli.app import make_app
from compsem.evaluate import change

HEADER = "lemma\tgrouping\tcontext\tindexes_target_token\n"
CHANGED_COUNTS = {"Überfall": 0, "мир": 4, "銀行": 8}  # of 8 usages in the second period


def format_usage(word, period, topic, rng):
    left, right = (" ".join(f"t{topic}w{index}" for index in rng.integers(20, size=4)) for _ in range(2))
    start = len(left) + 2
    return f'{word}\t{period}\t"{left} {word} {right}\t{start}:{start + len(word)}\n'


@pytest.fixture
def directory(write_file, tmp_path):
    rng = np.random.default_rng(0)
    for word, changed_count in CHANGED_COUNTS.items():
        lines = [format_usage(word, "old", 0, rng) for _ in range(8)]
        lines += [format_usage(word, "new", int(index < changed_count), rng) for index in range(8)]
        write_file(f"set/{unicodedata.normalize('NFD', word)}.csv", HEADER + "".join(lines))
    write_file(
        "set/truth/graded.txt",
        "".join(f"{word}\t{count}\r\n" for word, count in [*CHANGED_COUNTS.items(), ("absent", 1)]),
    )
    return tmp_path / "set"


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    directory = tmp_path_factory.mktemp("checkpoint")
    characters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *(f"##{char}" for char in characters)]
    config = transformers.BertConfig(
        vocab_size=len(tokens), hidden_size=8, num_hidden_layers=3, num_attention_heads=2, intermediate_size=8
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(directory)
    transformers.BertTokenizer({token: index for index, token in enumerate(tokens)}).save_pretrained(directory)
    return directory


def test_semantic_change_ranks_words_of_any_script(directory, topic_space):
    score = cs.evaluate.semantic_change(directory, space=topic_space)
    assert score.spearman == pytest.approx(1)
    assert score.scored == 3
    assert score.total == 4
    assert score.missing == ["absent"]


def test_semantic_change_reads_directory_per_word(directory, topic_space):
    expected = cs.evaluate.semantic_change(directory, space=topic_space)
    for path in list(directory.glob("*.csv")):
        (directory / "data" / path.stem).mkdir(parents=True)
        path.rename(directory / "data" / path.stem / "uses.csv")
    assert cs.evaluate.semantic_change(directory, space=topic_space) == expected


def test_compute_mean_distance_equals_mean_over_pairs():
    first, second = np.random.default_rng(0).normal(size=(2, 5, 3)).astype(np.float32)
    distances = [1 - a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a in first for b in second]
    assert change._compute_mean_distance(first, second) == pytest.approx(np.mean(distances), abs=1e-6)


def test_semantic_change_reports_usage_without_target(directory, topic_space, caplog):
    with open(directory / "мир.csv", "a", encoding="utf-8") as file:
        file.write("мир\told\tshort\t90:93\n")
    cs.evaluate.semantic_change(directory, space=topic_space)
    assert "skipped 1 usages" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("truth/graded.txt", "мир\t1\nword\n", "line 2: expected a word"),
        ("truth/graded.txt", "other\t1\n", "none of the 1 words"),
        ("мир.csv", "context,grouping\n", "no column 'context'"),
        ("мир.csv", HEADER + "мир\told\n", "line 2: the row has 2 cells"),
        ("мир.csv", HEADER + "".join(f"a\t{period}\ta b\t0:1\n" for period in "123"), "grouping has 3 values"),
    ],
)
def test_semantic_change_rejects_malformed_file(directory, topic_space, name, content, message):
    (directory / name).write_text(content, encoding="utf-8")
    with pytest.raises(cs.DataError, match=message):
        cs.evaluate.semantic_change(directory, space=topic_space)


def test_embed_usages_equals_unbatched_mean_of_target_states(checkpoint):
    encoder = load_usage_encoder(checkpoint, "cpu")
    assert encoder.spec.layer_count == 2
    usages = [Usage("ab (", "cde", ") f"), Usage("", "g", ""), Usage("a " * 600, "bc", " d" * 600)]
    vectors = embed_usages(encoder, usages)
    for vector, usage, positions in zip(vectors[:2], usages, (slice(4, 7), slice(1, 2)), strict=False):
        states = encoder.model(**encoder.tokenizer("".join(usage), return_tensors="pt")).last_hidden_state[0]
        np.testing.assert_allclose(vector, states[positions].detach().float().mean(0), atol=0.05)
    assert np.isfinite(vectors[2]).all()


def test_evaluate_command_scores_space_and_encoder(directory, topic_space, checkpoint, tmp_path, capsys):
    topic_space.save(tmp_path / "s")
    for arguments in ([tmp_path / "s"], ["encoder", "--encoder", checkpoint]):
        make_app(["evaluate"])(["evaluate", *map(str, arguments), str(directory), "--json"], standalone_mode=False)
        (result,) = json.loads(capsys.readouterr().out)
        assert result["task"] == "change"
        assert list(result["distances"]) == list(CHANGED_COUNTS)
