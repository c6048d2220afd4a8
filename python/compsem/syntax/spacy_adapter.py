"""spaCy as a parser. No spaCy object leaves this module."""

import functools
from collections.abc import Sequence
from typing import Any

from compsem.errors import DataError, MissingExtraError, UsageError
from compsem.runtime.threads import limit_blas_threads
from compsem.runtime.validation import import_optional
from compsem.syntax.universal import convert_to_universal

# A word's form, lemma, universal tag, treebank tag, features, head, relation and named entity tag.
# It is a plain tuple, which is the fastest to build and to send between processes.
ParsedWord = tuple[str, str, str, str, str, int | None, str, str]
ParsedText = list[list[ParsedWord]]  # sentences

DEFAULT_MODEL = "en_core_web_sm"

_STRING_ATTRIBUTES = ["ORTH", "LEMMA", "POS", "TAG", "MORPH", "DEP", "ENT_TYPE"]
_IOB_BEGIN = 3  # spaCy's ENT_IOB value for the first token of an entity


def _replace_blis(pipeline: Any) -> None:
    """Make the layers of `pipeline` multiply matrices with NumPy's BLAS, which is faster than thinc's build of BLIS."""
    from thinc.api import Model, NumpyOps

    numpy_ops = NumpyOps(use_blis=False)
    models = [getattr(component, "model", None) for _, component in pipeline.pipeline]
    for layer in (layer for model in models if isinstance(model, Model) for layer in model.walk()):
        if layer.ops.name == numpy_ops.name:
            layer.ops = numpy_ops


@functools.cache
def _load_pipeline(name: str) -> Any:
    spacy = import_optional("spacy", "text", "Parsing")
    try:
        pipeline = spacy.load(name)
    except OSError:
        raise MissingExtraError(
            f"spaCy has no model called {name!r}. Install it with: python -m spacy download {name}"
        ) from None
    _replace_blis(pipeline)
    return pipeline


class DocConverter:
    """Converts spaCy's parses to plain tuples.

    Args:
        is_universal: Whether the parses follow Universal Dependencies. Otherwise they are English, and are converted.
    """

    def __init__(self, *, is_universal: bool) -> None:
        self._is_universal = is_universal
        self._strings_by_hash: dict[int, str] = {}  # a dict is faster than spaCy's StringStore

    def _read_string_columns(self, doc: Any) -> list[list[str]]:
        hashes = doc.to_array(_STRING_ATTRIBUTES).T
        for key in set(hashes.ravel().tolist()).difference(self._strings_by_hash):
            self._strings_by_hash[key] = doc.vocab.strings[key] or "_"
        return [list(map(self._strings_by_hash.__getitem__, column)) for column in hashes.tolist()]

    def convert(self, doc: Any, original_text: str | None = None) -> ParsedText:
        """Convert `doc`. `original_text` is passed if the parser saw other apostrophes than it has."""
        if not doc.has_annotation("DEP"):
            raise DataError("This spaCy pipeline has no dependency parser. Use one such as en_core_web_sm.")
        forms, lemmas, pos, tags, features, relations, entity_types = self._read_string_columns(doc)
        iob_codes, head_offsets, starts = doc.to_array(["ENT_IOB", "HEAD", "IDX"]).T.astype("int64").tolist()
        if original_text is not None:
            forms = [
                original_text[start : start + len(form)] if "'" in form else form
                for start, form in zip(starts, forms, strict=True)
            ]
        entity_tags = [
            "" if entity_type == "_" else f"{'B' if code == _IOB_BEGIN else 'I'}-{entity_type}"
            for code, entity_type in zip(iob_codes, entity_types, strict=True)
        ]
        sentences = []
        for sentence in doc.sents:
            words = slice(sentence.start, sentence.end)
            heads = [index + offset for index, offset in enumerate(head_offsets[words])]
            labels = relations[words]
            if not self._is_universal:
                convert_to_universal(heads, labels, pos[words], tags[words], lemmas[words])
            optional_heads = [None if head == index else head for index, head in enumerate(heads)]
            labels = ["root" if head is None else label for head, label in zip(optional_heads, labels, strict=True)]
            word_columns = (forms[words], lemmas[words], pos[words], tags[words], features[words])
            sentences.append(list(zip(*word_columns, optional_heads, labels, entity_tags[words], strict=True)))
        return sentences


class SpacyParser:
    """Runs a spaCy pipeline, and converts English parses to Universal Dependencies.

    Args:
        model: The name or directory of a spaCy model, or a loaded pipeline.
        entities: Whether to recognize named entities.

    Raises:
        MissingExtraError: If spaCy or the model is not installed.
        UsageError: If `model` is neither a string nor a pipeline.
    """

    def __init__(self, model: Any, entities: bool) -> None:
        self._pipeline = _load_pipeline(model) if isinstance(model, str) else model
        if not hasattr(self._pipeline, "pipe_names"):
            raise UsageError(
                f"model must be the name or directory of a spaCy model, or a loaded one, not {model!r:.60}."
            )
        self._is_saved_model = isinstance(model, str)
        self._disabled_components = [] if entities else ["ner"]
        self._is_universal = "pobj" not in self._pipeline.pipe_labels.get("parser", ())
        self._converter = DocConverter(is_universal=self._is_universal)

    def compute_fingerprint(self) -> object:
        """Return a value that changes when the parses may, or `None` for a pipeline that was passed as an object."""
        directory = self._pipeline.path
        if not self._is_saved_model or directory is None:
            return None
        statuses = {str(path): path.stat() for path in directory.rglob("*") if path.is_file()}
        files = {path: [status.st_size, status.st_mtime_ns] for path, status in statuses.items()}
        return [import_optional("spacy", "text", "Parsing").__version__, files, self._disabled_components]

    def parse_texts(self, texts: Sequence[str]) -> list[ParsedText]:
        """Parse `texts`, whose only white space is single spaces between words.

        Raises:
            DataError: If the pipeline has no dependency parser.
        """
        # The English lemmatizer knows "'s" as a form of "be", but not with a typographic apostrophe.
        inputs = texts if self._is_universal else [text.replace("’", "'") for text in texts]
        with limit_blas_threads(1):  # parsing scales by processes
            docs = list(self._pipeline.pipe(inputs, disable=self._disabled_components, batch_size=len(texts)))
        return [
            self._converter.convert(doc, None if text == parser_input else text)
            for doc, text, parser_input in zip(docs, texts, inputs, strict=True)
        ]
