"""Training a resolver, and scoring it."""

import dataclasses
import json

import compsem as cs
import pytest
from compsem.discourse.coreference.annotations import AnnotatedDocument
from compsem.discourse.coreference.training.lexicon_files import read_given_names, read_wordnet_nouns

pytestmark = pytest.mark.usefixtures("english")

STORY_CONLL = """\
#begin document (story); part 000
story 0 0 Mary (1)
story 0 1 met -
story 0 2 Tom (2)
story 0 3 and -
story 0 4 he (2)
story 0 5 thanked -
story 0 6 her (1)
story 0 7 . -
#end document
"""


@pytest.fixture
def gap(data, write_file):
    lines = (data / "coref/gap/gap-development.tsv").read_text().splitlines()
    return write_file("gap.tsv", "\n".join(lines[:60]))


def test_trained_resolver_scores_on_held_out_document(call_cli, gum, gap):
    *train_files, dev_file = sorted(gum.glob("GUM_news_*"))[:6]
    call_cli("train", "resolver", *train_files, gap, "--dev", dev_file, "--epochs", 3, "-o", "trained")
    (scores,) = json.loads(call_cli("evaluate", "trained", dev_file, "--json").stdout)
    assert scores["conll_f1"] > 0.35


def test_evaluate_scores_gap_and_winobias(call_cli, data, gap):
    winobias = data / "coref/winobias/pro_stereotyped_type2.txt.dev"
    gap_scores, winobias_scores = json.loads(call_cli("evaluate", "fast", gap, winobias, "--json").stdout)
    assert gap_scores["items"] == 59
    assert gap_scores["f1"] > 0.6
    assert winobias_scores["items"] == 396


@pytest.fixture
def encoder_directory(tmp_path):
    transformers = pytest.importorskip("transformers")
    directory = tmp_path / "encoder"
    tokenizer = transformers.AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    tokenizer.save_pretrained(directory)
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer), hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=16
    )
    transformers.RobertaModel(config).save_pretrained(directory)
    return directory


def test_fine_tuned_resolver_saves_adapters_that_change_its_scores(write_file, tmp_path, encoder_directory):
    story = write_file("story.conll", STORY_CONLL)
    options = {"encoder": encoder_directory, "layers": 2, "adapter_layers": 1, "threads": 1}
    cs.discourse.train_resolver(story, **options).save(tmp_path / "trained")
    resolver = cs.load(tmp_path / "trained")
    assert resolver.adapted_layer_count == 1
    assert all(weight.any() for weight in resolver.adapters.weights.values())

    def get_score(model):
        resolution = cs.discourse.resolve("Mary sold her boat.", model=model, encoder=encoder_directory, explain=True)
        return resolution.pronouns[0].candidates[0].score

    large_weights = {name: 30 * weight for name, weight in resolver.adapters.weights.items()}
    large_adapters = dataclasses.replace(resolver.adapters, weights=large_weights)
    assert get_score(dataclasses.replace(resolver, adapters=large_adapters)) != get_score(resolver)


def test_train_resolver_rejects_adapters_without_encoder(write_file):
    with pytest.raises(cs.UsageError, match="adapter_layers is 2, and there is no encoder"):
        cs.discourse.train_resolver(write_file("story.conll", STORY_CONLL), adapter_layers=2)


def test_distilled_resolver_links_pronoun_that_only_teacher_labeled(write_file):
    nouns = ["farmers", "sailors", "pupils", "workers", "miners", "soldiers"]
    texts = write_file("texts.txt", "\n\n".join(f"The {noun} said that they had lost their way." for noun in nouns))
    resolver = cs.discourse.train_resolver(write_file("story.conll", STORY_CONLL), unlabeled=texts, teacher="fast")
    resolution = cs.discourse.resolve("The players said that they were tired.", model=resolver)
    assert resolution.pronouns[0].antecedent.text == "The players"
    assert resolver.metadata.document_count == 2 + len(nouns)


def build_plural_documents(is_linked):
    documents = []
    for noun in ["farmers", "sailors", "pupils", "workers", "miners", "soldiers"]:
        text = f"The {noun} said that they had lost."
        pronoun_start = text.index("they")
        chains = [[(0, 4 + len(noun)), (pronoun_start, pronoun_start + 4)]] if is_linked else []
        documents.append(AnnotatedDocument(noun, text, chains=chains))
    return documents


@pytest.mark.parametrize("is_linked", [True, False])
def test_resolver_learns_from_noisy_documents(write_file, is_linked):
    story = write_file("story.conll", STORY_CONLL)
    resolver = cs.discourse.train_resolver(story, noisy=build_plural_documents(is_linked), threads=1)
    resolution = cs.discourse.resolve("The players said that they had won.", model=resolver)
    assert bool(resolution.chains) == is_linked


def test_saved_resolver_has_no_absolute_path(write_file, tmp_path, encoder_directory):
    names_directory = write_file("names/yob2010.txt", "Mary,F,100\nTom,M,100\n").parent

    resolver = cs.discourse.train_resolver(
        write_file("story.conll", STORY_CONLL), encoder=encoder_directory, layers=1, names=names_directory, threads=1
    )
    resolver.save(tmp_path / "trained")
    assert str(tmp_path).encode() not in (tmp_path / "trained").read_bytes()
    resolution = cs.discourse.resolve("Mary sold her boat.", model=tmp_path / "trained", encoder=encoder_directory)
    assert [link.pronoun.text for link in resolution.pronouns] == ["her"]


def test_lexicon_readers_reproduce_shipped_tables(extract_archive):
    shipped = cs.discourse.Resolver.open("fast").lexicon
    names = read_given_names(extract_archive("coref/ssa-names.tar.zst", ".txt", ".csv"))
    nouns = read_wordnet_nouns(extract_archive("coref/wordnet-nouns.tar.zst", ".noun"))
    assert names.features == shipped.names.features
    assert names.weights["male"] == pytest.approx(shipped.names.weights["male"], abs=1e-3)
    assert nouns.features == shipped.nouns.features
    assert nouns.weights["class"].tolist() == shipped.nouns.weights["class"].tolist()
    assert nouns.weights["animate"].tolist() == shipped.nouns.weights["animate"].tolist()
