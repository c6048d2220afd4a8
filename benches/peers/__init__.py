"""The fastest known way to do each job without compsem."""

from importlib.util import find_spec

# Top-level modules that only the peers need. A comparison with one that is not installed is reported as left out.
OPTIONAL_MODULES = frozenset(
    {"conllu", "dynet", "dynet_config", "gensim", "jieba", "model2vec", "nltk", "sklearn", "tokenizers", "treelstm"}
)


def is_installed(module_name):
    return find_spec(module_name) is not None
