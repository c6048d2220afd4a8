"""`train_relations`: from annotated trees to a parser."""

from compsem.discourse.common.encoder import DEFAULT_LAYER_COUNT, compute_scaled_states, load_training_encoder
from compsem.discourse.common.model import ModelMetadata
from compsem.discourse.common.sources import iter_token_tables
from compsem.discourse.rst.gold_alignment import Files, find_gold_starts, read_gold_trees
from compsem.discourse.rst.parser import RhetoricalParser, build_unit_table
from compsem.discourse.rst.span_features import SpanFeaturizer
from compsem.errors import StrPath
from compsem.runtime.threads import limit_blas_threads, limit_torch_threads
from compsem.runtime.validation import check_integer


def train_relations(
    train: Files,
    *,
    texts: StrPath | None = None,
    encoder: StrPath | None = None,
    layers: int = DEFAULT_LAYER_COUNT,
    seed: int = 0,
    encoding: str = "utf-8",
    device: str = "auto",
    threads: int | None = None,
) -> RhetoricalParser:
    """Train a rhetorical parser. The text of the trees is parsed from scratch, as it will be in use.

    The weights for `coherence` do not depend on rhetorical trees, and are copied from the shipped model `"fast"`.
    So are the cues, if the trees mark too few signals.

    Args:
        train: `.rs3`, `.rs4`, `.dis` or `.rsd` files, or directories of them.
        texts: A directory with each tree's running text, in a `.conllu` or `.txt` file of its name. This gives the
            paragraphs, which tree files lack.
        encoder: The name or directory of a frozen transformer, such as `"FacebookAI/roberta-base"`.
        layers: Number of the encoder's layers to use.
        seed: Random seed.
        encoding: The character encoding of the files.
        device: The PyTorch device of the encoder.
        threads: Number of cores to use. By default all.

    Returns:
        The parser.

    Raises:
        DataError: If a tree is malformed or does not match its text, or the trees have fewer than 20 relations.
        MissingExtraError: If PyTorch, spaCy or the encoder is not available.
    """
    from compsem.discourse.rst import component_training  # imports PyTorch

    seed = check_integer("seed", seed, 0)
    trees = read_gold_trees(train, texts, encoding)
    token_tables = list(iter_token_tables([tree.text for tree in trees], entities=False, processes=threads))
    loaded_encoder = load_training_encoder(encoder, layers, device)
    shipped_parser = RhetoricalParser.open("fast")
    with limit_torch_threads(threads), limit_blas_threads(1):
        documents = []
        for tree, tokens in zip(trees, token_tables, strict=True):
            starts = find_gold_starts(tree, tokens)
            if starts is not None:
                states = None if loaded_encoder is None else compute_scaled_states(loaded_encoder, tokens)
                documents.append(component_training.TrainingDocument(tree, tokens, starts, states))
        shipped_cues = (shipped_parser.cue_lexicon, shipped_parser.cue_classifier)
        cue_lexicon, cue_classifier = component_training.fit_cues(documents, seed) or shipped_cues
        featurized_trees = [
            (tree, SpanFeaturizer(build_unit_table(tokens, starts, states, cue_lexicon, cue_classifier)))
            for tree, tokens, starts, states in documents
        ]
        metadata = ModelMetadata(
            encoder=None if loaded_encoder is None else loaded_encoder.spec,
            document_count=len(documents),
            word_count=sum(len(document.tokens) for document in documents),
            seed=seed,
        )
        return RhetoricalParser(
            metadata,
            cue_lexicon=cue_lexicon,
            cue_classifier=cue_classifier,
            relation_classifier=component_training.fit_relation_classifier(featurized_trees, seed),
            action_classifier=component_training.fit_action_classifier(featurized_trees, seed),
            segmenter=component_training.fit_segmenter(documents, seed),
            coherence_classifier=shipped_parser.coherence_classifier,
            baseline=component_training.fit_baseline(featurized_trees),
        )
