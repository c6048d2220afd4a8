"""Rebuild the models that ship in the package: `make models`, or some with `make models ONLY=resolver-fast`.

Their training data is listed in python/compsem/discourse/models/NOTICE. None of it is restricted to non-commercial use.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import compsem as cs
from books import build_book_model
from compsem.discourse.coherence_training import train_coherence
from compsem.discourse.common.model import DiscourseModel
from compsem.discourse.rst.gold_alignment import read_gold_trees
from corpora import (
    DATA_DIRECTORY,
    GAP_DEVELOPMENT_PATH,
    extract_archive,
    extract_archives,
    list_litbank_files,
    list_ontogum_files,
    list_rst_files,
    list_treebank_files,
)
from model_labeled import list_calibration_documents, list_contrast_documents, list_training_documents
from unlabeled import list_unlabeled_texts

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "python/compsem/discourse/models"
ENCODER = "FacebookAI/roberta-base"


def train_resolver(root, extra_documents=(), **options):
    return cs.discourse.train_resolver(
        [*list_ontogum_files(root, "train", free_only=True), GAP_DEVELOPMENT_PATH],
        partial=list_litbank_files(root, "train"),
        noisy=[*list_training_documents(root), *extra_documents],
        dev=[*list_ontogum_files(root, "dev", free_only=True), *list_calibration_documents()],
        pleonastic=list_treebank_files(root),
        names=root / "ssa-names",
        wordnet=root / "wordnet-3.0",
        **options,
    )


def train_fast_resolver(root):
    unlabeled = cs.Corpus.from_texts(list_unlabeled_texts(root))
    teacher = OUTPUT_DIRECTORY / "resolver-accurate.safetensors"
    return train_resolver(root, list_contrast_documents(), unlabeled=unlabeled, teacher=teacher)


def train_parser(root, encoder=None):
    files = [*list_rst_files(root, "train", free_only=True), *list_rst_files(root, "dev", free_only=True)]
    parser = cs.discourse.train_relations(files, texts=root / "gum/dep", encoder=encoder)
    # `train_relations` copies the coherence weights of the shipped parser.
    trees = read_gold_trees(files, root / "gum/dep", "utf-8")
    return train_coherence(parser, cs.parse([tree.text for tree in trees]))


# In training order: the fast resolver learns from the accurate one, and the later models from the fast one's chains.
TRAINERS = {
    "resolver-accurate": partial(train_resolver, encoder=ENCODER, adapter_layers=3, epochs=2),
    "resolver-fast": train_fast_resolver,
    "relations-fast": train_parser,
    "relations-accurate": partial(train_parser, encoder=ENCODER),
    "books-fast": build_book_model,
}


def main(model_names):
    with tempfile.TemporaryDirectory() as directory:
        root = extract_archives(directory)
        extract_archive(DATA_DIRECTORY / "corpus/un-debates-even-years.tar.zst", root)
        for name, train_model in TRAINERS.items():
            if not model_names or name in model_names:
                train_model(root).save(OUTPUT_DIRECTORY / f"{name}.safetensors")
                # A shipped model is read once, and later models must see the new file.
                DiscourseModel._load_shipped.cache_clear()


if __name__ == "__main__":
    main(sys.argv[1:])
