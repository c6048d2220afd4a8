"""The public corpora on which the shipped models are trained and scored."""

import csv
import os
import tarfile
from pathlib import Path
from urllib.parse import unquote

import compsem as cs

DATA_DIRECTORY = Path(os.environ.get("COMPSEM_DATA", Path(__file__).parents[2] / "shared/data")).resolve()
GAP_DEVELOPMENT_PATH = DATA_DIRECTORY / "coref/gap/gap-development.tsv"


def _filter_regular_files(member, directory):
    return tarfile.data_filter(member, directory) if member.isfile() else None


def extract_archive(path, directory):
    with tarfile.open(path, "r:zst") as archive:
        archive.extractall(directory, filter=_filter_regular_files)


def extract_archives(directory):
    """Extract the annotated corpora, and return `directory`, which is the `root` of the other functions."""
    other_paths = [DATA_DIRECTORY / "discourse/gum-rst.tar.zst", DATA_DIRECTORY / "ud/ewt.tar.zst"]
    for path in [*DATA_DIRECTORY.glob("coref/*.tar.zst"), *other_paths]:
        extract_archive(path, directory)
    return Path(directory)


def list_gum_documents(split, free_only=False):
    """Return the document names of a GUM split. `free_only` selects those whose text is under CC BY or CC BY-SA."""
    with open(DATA_DIRECTORY / "coref/gum-documents.tsv", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["split"] == split]
    return [row["doc"] for row in rows if not free_only or row["licence_class"] in ("by", "by-sa")]


def list_rst_files(root, split, free_only=False):
    return [root / f"gum/rst/rstweb/{name}.rs4" for name in list_gum_documents(split, free_only)]


def list_ontogum_files(root, split, free_only=False):
    return [root / f"gum/coref/ontogum/conllu/{name}.conllu" for name in list_gum_documents(split, free_only)]


def list_treebank_files(root):
    return sorted(root.glob("ewt/sources/*/*.conllu"))


def list_litbank_files(root, split):
    """Return the files of `split` in the first of LitBank's ten folds."""
    names = (root / f"litbank/litbank_tenfold_splits/0/{split}.ids").read_text(encoding="utf-8").split()
    return [root / "litbank/coref/conll" / name.replace(".tsv", ".conll") for name in names]


def list_litbank_annotations(root, split):
    """Return the stand-off files of `split`, which have entity types and lead to the quotations."""
    return [root / f"litbank/coref/tsv/{path.stem}.ann" for path in list_litbank_files(root, split)]


def read_column(path, column):
    with open(path, encoding="utf-8") as file:
        return [row[column] for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]


def list_evaluation_titles(root):
    """Return the titles of the Wikipedia articles that WikiCoref, GAP's validation set and GUM draw on."""
    addresses = read_column(DATA_DIRECTORY / "coref/gap/gap-validation.tsv", "URL")
    addresses += read_column(DATA_DIRECTORY / "coref/gum-documents.tsv", "source_url")
    titles = {unquote(address).rpartition("/")[2].replace("_", " ") for address in addresses}
    return titles | {path.name for path in (root / "wikicoref/Documents").iterdir()}


def read_articles(root):
    """Return the paragraphs of each article of two Wikipedia shards that no test set has, by title."""
    excluded_titles = list_evaluation_titles(root)
    shards = [DATA_DIRECTORY / f"corpus/enwiki-0{number}.txt.zst" for number in (1, 2)]
    articles = (text.splitlines() for text in cs.Corpus(shards, documents="paragraph").texts())
    return {title: paragraphs for title, *paragraphs in articles if paragraphs and title not in excluded_titles}
