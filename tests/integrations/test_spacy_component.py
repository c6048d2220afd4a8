"""The resolver as a spaCy component."""

import json
import subprocess
import sys

import pytest
from compsem import UsageError

pytestmark = pytest.mark.usefixtures("english")

PIPE_SCRIPT = """
import json
import multiprocessing
import sys

import spacy

if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    nlp = spacy.blank("en")
    nlp.add_pipe("compsem_resolver")
    docs = list(nlp.pipe(["Mary sold her boat.", "Tom lost his hat."], n_process=2, batch_size=1))
    chains = [[span.text for span in doc.spans["coref_clusters_1"]] for doc in docs]
    antecedents = [doc[2]._.coref_antecedent.text for doc in docs]
    print(json.dumps({"chains": chains, "antecedents": antecedents, "rewritten": [doc._.rewritten for doc in docs]}))
"""


def test_component_sets_spans_and_rewritten_text():
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("compsem_resolver")
    doc = nlp("Mary sold her boat.")
    assert [span.text for span in doc.spans["coref_clusters_1"]] == ["Mary", "her"]
    assert doc._.rewritten == "Mary sold Mary's boat."


@pytest.mark.parametrize("start_method", ["forkserver", "spawn"])
def test_component_returns_annotations_from_worker_processes(write_file, start_method):
    command = [sys.executable, write_file("pipe.py", PIPE_SCRIPT), start_method]
    process = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert process.returncode == 0, process.stderr
    output = json.loads(process.stdout)
    assert output["chains"] == [["Mary", "her"], ["Tom", "his"]]
    assert output["antecedents"] == ["Mary", "Tom"]
    assert output["rewritten"] == ["Mary sold Mary's boat.", "Tom lost Tom's hat."]


@pytest.fixture(scope="module")
def default_pipeline(english):
    import spacy

    nlp = spacy.load("en_core_web_sm")
    nlp.add_pipe("compsem_resolver", config={"threshold": 0})
    return nlp


def test_component_sets_antecedent_and_confidence(default_pipeline):
    doc = default_pipeline("Mary sold her boat.")
    assert doc[2]._.coref_antecedent.text == "Mary"
    assert 0 < doc[2]._.coref_confidence <= 1
    assert doc[0]._.coref_confidence is None


def test_component_reuses_parse_of_default_pipeline(default_pipeline, monkeypatch):
    monkeypatch.delattr("compsem.discourse.common.sources.iter_parsed_texts")
    assert default_pipeline("Tom left.\n\nHe was late.\n")._.rewritten == "Tom left.\n\nTom was late.\n"


def test_component_pipe_preserves_order_of_reused_and_new_parses(default_pipeline):
    texts = ["Tom lost his hat.", "Tom lost his `his`.", "", "Tom lost\nhis hat."]
    expected = ["Tom lost Tom's hat.", "Tom lost Tom's `his`.", "", "Tom lost\nTom's hat."]
    assert [doc._.rewritten for doc in default_pipeline.pipe(texts, batch_size=3)] == expected


def test_component_applies_scope():
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("compsem_resolver", config={"scope": "sentence", "threshold": 0.0})
    assert nlp("Tom lost his hat. He left.")._.rewritten == "Tom lost his hat. Tom left."


def test_component_inserts_declared_name_in_scope():
    import spacy

    nlp = spacy.blank("en")
    aliases = {"Louisa Gradgrind": ["Mrs. Bounderby"]}
    nlp.add_pipe("compsem_resolver", config={"aliases": aliases, "scope": "sentence", "threshold": 0.0})
    assert nlp("Mrs. Bounderby sat down. She wept.")._.rewritten == "Mrs. Bounderby sat down. Louisa Gradgrind wept."


@pytest.mark.parametrize("config", [{"model": "slow"}, {"markup": "rst"}, {"scope": "page"}, {"threshold": 3}])
def test_component_rejects_invalid_option_when_added(config):
    import spacy

    with pytest.raises(UsageError, match=f"{next(iter(config))} must be"):
        spacy.blank("en").add_pipe("compsem_resolver", config=config)


def test_component_does_not_warn_of_alias_that_document_lacks(caplog):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("compsem_resolver", config={"aliases": {"Louisa": ["Loo"]}})
    nlp("Tom left.")
    assert "aliases" not in caplog.text


def test_component_reads_model_file_once(tmp_path, monkeypatch):
    import spacy
    from compsem.discourse.coreference.resolver import Resolver

    path = tmp_path / "resolver.model"
    Resolver.open("fast").save(path)
    nlp = spacy.blank("en")
    nlp.add_pipe("compsem_resolver", config={"model": str(path), "threshold": 0})
    monkeypatch.delattr("compsem.discourse.common.model.read_file")
    assert nlp("Tom lost his hat.")._.rewritten == "Tom lost Tom's hat."
