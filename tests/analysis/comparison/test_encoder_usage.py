import compsem as cs
import pytest
from support.checkpoints import save_checkpoint
from support.topic_texts import compare_texts, generate_documents, get_significant_words


@pytest.fixture(scope="module")
def encoder_comparison(tmp_path_factory):
    """A random encoder barely reflects the context, but it tells the two forms of `form?` apart."""
    words = ["forma", "formb"] + [f"t{topic}w{word}" for topic in range(8) for word in range(12)]
    directory = save_checkpoint(tmp_path_factory.mktemp("private") / "tiny", words=words)
    groups = [[text.replace("t0w2", form) for text in generate_documents(40, form)] for form in ("forma", "formb")]
    return compare_texts(*groups, words=["form?", "t2w2"], encoder=directory, threads=1)


def test_encoder_states_are_tested(encoder_comparison):
    assert get_significant_words(encoder_comparison) == {"form?"}
    assert encoder_comparison.get_contrasts("form?")[0].score == encoder_comparison["form?"].score


def test_saved_comparison_has_no_path_of_the_encoder(encoder_comparison, tmp_path):
    encoder_comparison.save(tmp_path / "saved")
    assert b"private" not in (tmp_path / "saved").read_bytes()
    assert cs.load(tmp_path / "saved").settings["vectors"] == "tiny"
