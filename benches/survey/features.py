"""The features that the survey measures."""

from typing import NamedTuple


class Feature(NamedTuple):
    """A group of rows of the table. In `job` and `command`, `{}` is the input and `{name}` is another file.

    A literal brace is doubled.
    """

    name: str
    input_kinds: str  # space-separated attributes of `SurveyInputs`
    job: str  # NAME of `prepare_NAME` in `jobs`, and in `peer_jobs` if there is a peer, with its arguments
    command: str | None
    peer: str | None = None


_TEXT_KINDS = "texts languages tiny_files single_line"
_PPMI_COMMAND = "build {} --method ppmi --subsample 0 --window-weighting flat -o {output}"
_POSITIVE_WORDS = "rich,wealthy,luxury,expensive"
_NEGATIVE_WORDS = "poor,poverty,cheap,destitute"
_TARGET_WORDS = "cobalt,tungsten,manganese,chromium,titanium,zinc,bismuth,vanadium"
_POLES = f"{_POSITIVE_WORDS} {_NEGATIVE_WORDS}"
_POLE_OPTIONS = f"--positive-words {_POSITIVE_WORDS} --negative-words {_NEGATIVE_WORDS}"
_SKIPGRAM_COMMAND = "build {} --method skipgram --dim 300 --subsample 1e-4 --epochs 5 -o {output}"
FEATURES = [
    Feature("Tokens", "plays", "tokenize {}", None, "re"),
    Feature("Vocabulary", _TEXT_KINDS, "vocabulary {}", None, "pyarrow"),
    Feature("PPMI", _TEXT_KINDS, "ppmi {}", _PPMI_COMMAND, "SciPy"),
    Feature(
        "PPMI of some CSV rows",
        "tables",
        "table {}",
        "build {} --text-column text --where side=left --method ppmi --subsample 0 --window-weighting flat -o {output}",
        "SciPy",
    ),
    Feature("PPMI of XML", "xml", "format {} record_element=sp", _PPMI_COMMAND + " --record-element sp", "SciPy"),
    Feature("PPMI of HTML", "html", "format {}", _PPMI_COMMAND, "SciPy"),
    Feature("PPMI of JSON", "json", "format {} text_column=text", _PPMI_COMMAND + " --text-column text", "SciPy"),
    Feature("PPMI of ZIP", "zip", "format {}", _PPMI_COMMAND, "SciPy"),
    Feature("PPMI of tar.xz", "tar", "format {}", _PPMI_COMMAND, "SciPy"),
    Feature("PPMI of bzip2", "bzip2", "format {}", _PPMI_COMMAND, "SciPy"),
    Feature("PPMI of wrapped lines", "wrapped", "format {}", _PPMI_COMMAND),
    Feature("PPMI of Chinese", "chinese", "chinese {}", _PPMI_COMMAND, "jieba"),
    Feature(
        "Filter by file name",
        "tiny_files",
        "file_names {}",
        "count {} --filename-pattern {{group}}_{{number}}.txt --where group=0 -o {output}",
    ),
    Feature("Collocations", "prose", "collocations {}", "collocations {} --passes 1", "gensim"),
    Feature(
        "Counts with phrases",
        "prose",
        "phrase_counts {} {phrase_list}",
        "count {} --phrases {phrase_list} --stop-words english -o {output}",
    ),
    Feature("Merge", "counts", "merge {}", "merge {} {} -o {output}"),
    Feature("SVD vectors", "texts", "build {} svd", "build {} --dim 300 --subsample 1e-4 -o {output}", "scikit-learn"),
    Feature("Skip-gram", "plays", "build {} skipgram", _SKIPGRAM_COMMAND, "gensim"),
    Feature("Deterministic skip-gram", "plays", "deterministic {}", _SKIPGRAM_COMMAND + " --deterministic"),
    Feature(
        "Hybrid",
        "plays",
        "build {} hybrid",
        "build {} --method hybrid --dim 300 --subsample 1e-4 -o {output}",
        "gensim",
    ),
    Feature(
        "tf-idf", "texts", "documents {} tfidf", "build {} --documents line --method tfidf -o {output}", "scikit-learn"
    ),
    Feature("LSA", "texts", "documents {} lsa", "build {} --documents line --method lsa -o {output}", "scikit-learn"),
    Feature("Search", "document_spaces", "search {} 'the old king'", "search {} the old king"),
    Feature("Neighbors", "spaces", "neighbors {} king death", "neighbors {} king death", "gensim"),
    Feature("Analogy", "spaces", "analogy {} man king woman", "analogy {} man king woman", "gensim"),
    Feature("Explain", "spaces", "explain {} {hamlet} king queen", "explain {} king queen --corpus {hamlet}"),
    Feature("Evaluate", "spaces", "evaluate {} {ratings}", "evaluate {} {ratings}", "gensim"),
    Feature("Write vectors", "spaces", "export {} {output}.txt", "export {} -o {output}.txt", "gensim"),
    Feature("Read vectors", "vector_files", "read_vectors {}", "info {}", "gensim"),
    Feature("Read binary vectors", "binary_vector_files", "read_binary {}", "info {}", "gensim"),
    Feature("Read a fastText model", "fasttext_models", "read_fasttext {}", "info {}", "gensim"),
    Feature("Fit subwords", "spaces", "subwords {}", "export {} --subwords -o {output}.space"),
    Feature("Infer a word", "subword_spaces", "infer {} kingliest", "neighbors {} kingliest --infer"),
    Feature("Embed to NumPy", "lines", "embed {space} {} {output}.npy", "embed {space} {} -o {output}.npy", "gensim"),
    Feature(
        "Embed to CSV", "lines", "embed {subword_space} {} {output}.csv", "embed {subword_space} {} -o {output}.csv"
    ),
    Feature(
        "Index and search",
        "lines",
        "index {subword_space} {} 'the old king'",
        "search {subword_space} the old king --corpus {}",
    ),
    Feature("Search a saved index", "indexes", "search {} 'the old king'", "search {} the old king"),
    Feature(
        "Sentence similarity", "sentence_pairs", "sentence_similarity {subword_space} {}", "evaluate {subword_space} {}"
    ),
    Feature("Words on an axis", "word_lists", "axis_words {space} {} " + _POLES, "axis {space} {} " + _POLE_OPTIONS),
    Feature("Texts on an axis", "lines", "axis_texts {space} {} " + _POLES, "axis {space} --texts {} " + _POLE_OPTIONS),
    Feature(
        "WEAT",
        "word_lists",
        "association {space} {} " + f"{_TARGET_WORDS} {_POLES}",
        "associate {space} --targets-x {} "
        + f"--targets-y {_TARGET_WORDS} --attributes-a {_POSITIVE_WORDS} --attributes-b {_NEGATIVE_WORDS}",
    ),
    Feature("Expand a dictionary", "spaces", "expand {} king queen lord", "expand {} king queen lord", "gensim"),
    Feature("Semantic change", "usages", "change {space} {}", "evaluate {space} {}"),
    Feature("Align", "spaces", "align {}", "compare {} {} --align", "SciPy"),
    Feature("Plot", "spaces", "plot {} king {output}.png", "plot {} king -o {output}.png"),
    Feature("Add phrases", "phrases", "compose {space} {}", None, "NumPy"),
    Feature("Parse", "novel", "parse {} {output}", "parse {} -o {output}", "spaCy"),
    Feature("Read CoNLL-U", "gum", "read_conllu {}", None, "conllu"),
    Feature(
        "Dependencies", "gum", "dependencies {}", "count {} --context dependency --min-count 1 -o {output}", "conllu"
    ),
    Feature("Lexical functions", "gum", "lexical {space} {}", "train lexical {space} {} --min-count 1 -o {output}"),
    Feature(
        "Sentence functions", "gum", "sentences {space} {}", "train sentences {space} {} --min-count 1 -o {output}"
    ),
    Feature("Senses", "plays", "senses {space} {}", "train senses {space} {} -o {output}"),
    Feature("Metaphors", "metaphors", "metaphors {space} {}", "evaluate {space} {}"),
    Feature("Read trees", "trees", "read_trees {}", None, "NLTK"),
    Feature(
        "Tree-LSTM, an epoch",
        "trees",
        "sentiment {} {dev}",
        "train sentiment --train {} --dev {dev} --epochs 1 -o {output}",
    ),
    Feature(
        "Pairs, an epoch", "pairs", "pairs {} {trial}", "train pairs --train {} --dev {trial} --epochs 1 -o {output}"
    ),
    Feature("Predict", "lines", "predict {classifier} {}", "predict {classifier} {}"),
    Feature("Resolve, `fast`", "novel", "discourse {} resolve fast", "resolve {}"),
    Feature("Resolve, `accurate`", "story", "discourse {} resolve accurate", "resolve {} --model accurate"),
    Feature("Rewrite chunks", "story", "chunks {}", "resolve {} --chunks"),
    Feature("Quotations", "story", "quotations {}", "resolve {} --quotations"),
    Feature("Score chains", "chains", "score {}", "score {} {}"),
    Feature("Relations, `fast`", "novel", "discourse {} relations fast", "relations {}"),
    Feature("Relations, `accurate`", "story", "discourse {} relations accurate", "relations {} --model accurate"),
    Feature("Coherence", "story", "discourse {} coherence fast", "relations {} --coherence"),
    Feature("Topics", "story", "topics {} {space}", "relations {} --topics {space}", "NLTK"),
    Feature(
        "Compare, with a page",
        "covariate_tables",
        "compare {} {output}",
        "compare {} --text-column text --by side --html {output}",
    ),
    Feature(
        "Compare words, with a control",
        "covariate_tables",
        "compare_words {} 'first,new,state*'",
        "compare {} --text-column text --by side --controls year --words first,new,state*",
    ),
    Feature(
        "Embedding regression",
        "covariate_tables",
        "regression {} first",
        "regress {} first --text-column text --formula 'side + year' --cluster author",
    ),
]


# The optional modules that each peer's jobs import. "Align" and "Add phrases" also load their vectors with gensim.
_PEER_MODULES = {
    "gensim": ["gensim"],
    "scikit-learn": ["sklearn"],
    "conllu": ["conllu"],
    "NLTK": ["nltk"],
    "jieba": ["jieba"],
}
_FEATURE_MODULES = {"Align": ["gensim"], "Add phrases": ["gensim"], "Topics": ["sklearn"]}


def list_peer_modules(feature):
    """Return the optional modules that the peer's job for `feature` imports."""
    return _PEER_MODULES.get(feature.peer, []) + _FEATURE_MODULES.get(feature.name, [])
