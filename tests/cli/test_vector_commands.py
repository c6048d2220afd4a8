"""The commands that make, query and convert word vectors."""

import json

import compsem as cs
import pytest


@pytest.fixture
def space(topic_space, tmp_path):
    topic_space.save(tmp_path / "t.space")
    return cs.load(tmp_path / "t.space")


def test_build_matches_the_python_call(run_cli, corpus_file, tmp_path):
    summary = run_cli("build", corpus_file, "-o", "t.space", "--dim", "8", "--window", "3", "--subsample", "0").stdout
    assert "4,000 documents (one a line" in summary
    expected = cs.build(corpus_file, 8, window=3, subsample=None)
    assert cs.load(tmp_path / "t.space").vectors.tolist() == expected.vectors.tolist()


def test_neighbors_prints_tab_separated_rows(run_cli, space):
    expected = "".join(f"{word}\t{cosine:.4f}\n" for word, cosine in space.neighbors("t1w1", 3))
    assert run_cli("neighbors", "t.space", "T1W1", "-k", "3").stdout == expected


def test_neighbors_json_has_a_ranking_for_each_word(run_cli, space):
    rankings = json.loads(run_cli("neighbors", "t.space", "t1w1", "of", "--json").stdout)
    assert list(rankings) == ["t1w1", "of"]
    assert rankings["t1w1"][0]["word"] == space.neighbors(["t1w1", "of"])[0][0][0]


def test_analogy_matches_the_python_call(run_cli, space):
    result = json.loads(run_cli("analogy", "t.space", "t1w1", "t1w2", "t2w1", "--method", "mul", "--json").stdout)
    assert result["answers"][0]["word"] == space.analogy("t1w1", "t1w2", "t2w1", method="mul")[0][0]


def test_info_shows_settings_and_shape(run_cli, space):
    assert json.loads(run_cli("info", "t.space", "--json").stdout)["settings"] == space.settings
    assert "16 dimensions" in run_cli("info", "t.space").stdout


def test_count_reads_word_lists_as_people_save_them(run_cli, corpus_file, write_file, tmp_path):
    vocabulary = write_file("words.txt", "\ufeffT1W1\r\nt1w2\r\n\r\nthe\r\nt2w1")
    run_cli(
        "count", corpus_file, "-o", "a", "--vocabulary", vocabulary, "--stop-words", write_file("stop.txt", "The\n")
    )
    assert set(cs.load(tmp_path / "a").rows) == {"t1w1", "t1w2", "t2w1"}


def test_count_reads_a_word_list_from_a_pipe(run_cli, corpus_file, tmp_path):
    run_cli("count", corpus_file, "-o", "c", "--stop-words", "/dev/stdin", input="the, of\n")
    assert cs.load(tmp_path / "c").rows.tokenizer.stop_words == {"the", "of"}


def test_merge_requires_a_fixed_vocabulary(run_cli, corpus_file, tmp_path):
    run_cli("count", corpus_file, "-o", "a", "--max-size", "50")
    assert "vocabulary" in run_cli("merge", "a", "a", "-o", "sum", code=1).stderr
    run_cli("count", corpus_file, "-o", "b", "--vocabulary", "a")
    assert json.loads(run_cli("merge", "b", "b", "-o", "sum", "--json").stdout)["words"] == 50
    assert cs.load(tmp_path / "sum").total == 2 * cs.load(tmp_path / "a").total


def test_build_takes_saved_counts_without_reading_options(run_cli, topic_counts, tmp_path):
    topic_counts.save(tmp_path / "c")
    assert "need the text" in run_cli("build", "c", "-o", "s", "--where", "year=1", code=2).stderr
    run_cli("build", "c", "-o", "s", "--dim", "4")
    assert cs.load(tmp_path / "s").dim == 4


def test_export_writes_a_matrix_with_its_word_lists(run_cli, topic_counts, tmp_path):
    topic_counts.save(tmp_path / "c")
    assert run_cli("export", "c", "-o", "m.npz").stdout.split() == ["m.npz", "m.rows.txt", "m.columns.txt"]


def test_export_round_trip_preserves_neighbors(run_cli, space):
    run_cli("export", "t.space", "-o", "t.bin")
    run_cli("export", "t.bin", "-o", "copy.space")
    assert len({run_cli("neighbors", name, "the").stdout for name in ("t.space", "t.bin", "copy.space")}) == 1


def test_count_reads_tables_and_prose_from_standard_input(run_cli, cases):
    table = (cases / "corpus_table.csv").read_text()
    options = ["-o", "c", "--min-count", "1", "--json"]
    filtered = run_cli("count", "-", "--text-column", "text", "--where", "year=1890", *options, input=table)
    assert json.loads(filtered.stdout)["summary"]["tokens"] == 9
    for records in (table, '{"id": 1, "year": 2, "text": "a"}\n'):
        assert "'id', 'year', 'text'" in run_cli("count", "-", *options, input=records, code=1).stderr
    prose = run_cli("count", "-", *options, input="Well, then\nyes, sir\n")
    assert json.loads(prose.stdout)["summary"]["tokens"] == 4


def test_evaluate_detects_the_task_of_each_file(run_cli, cases, write_file):
    questions = write_file("questions.txt", ": cups\ncup mug jug cup\ncup mug jug samovar\n")
    arguments = ["evaluate", cases / "similarity_vectors.txt", cases / "similarity_header.tsv", questions]
    similarity, analogies = json.loads(run_cli(*arguments, "--json").stdout)
    assert round(similarity["spearman"], 4) == 0.8721
    assert analogies["task"] == "analogies"
    assert analogies["scored"] == 1
    assert analogies["total"] == 2
    assert "5/6\tsamovar" in run_cli(*arguments).stdout
