"""Segmentation into elementary discourse units. The feature strings are saved in models and must not change."""

import itertools

import numpy as np

from compsem.discourse.common.classifier import DenseArray, predict_probabilities
from compsem.discourse.common.component import Features, ModelComponent
from compsem.discourse.common.token_table import ROOT, TokenTable, bucketize

BOUNDARY_THRESHOLD = 0.4  # probability above which a word starts a unit
WORD_BATCH_SIZE = 4096

_BOUNDARY_COLUMN = 1  # of the sorted classes "False" and "True"
_OPENING_MARKS = ("(", "[", "“", "‘", "``", "-lrb-", '"')
_VERBAL_POS = ("VERB", "AUX")
_MAX_PHRASE_DEPTH = 12
_MAX_EDGE_PUNCTUATION = 3  # marks that may lie between a word and the edge of its phrase


def find_unit_starts(segmenter: ModelComponent, tokens: TokenTable, states: DenseArray | None) -> list[int]:
    """Segment a document. Every paragraph starts a unit, and punctuation alone is no unit.

    Args:
        segmenter: The boundary classifier.
        tokens: The document.
        states: Encoder states of shape `(len(tokens), hidden_size)`, if the classifier uses them.

    Returns:
        The index of each unit's first word.
    """
    if not len(tokens):
        return []
    starts = [0]
    for batch_start in range(1, len(tokens), WORD_BATCH_SIZE):
        words = range(batch_start, min(batch_start + WORD_BATCH_SIZE, len(tokens)))
        feature_rows = [extract_boundary_features(tokens, word) for word in words]
        dense = None if states is None else gather_boundary_states(states, words)
        probabilities = predict_probabilities(segmenter, feature_rows, dense)[:, _BOUNDARY_COLUMN]
        for word, probability in zip(words, probabilities.tolist(), strict=True):
            if probability > BOUNDARY_THRESHOLD or _starts_paragraph(tokens, word):
                starts.append(word)
    spans = itertools.pairwise([*starts, len(tokens)])
    starts_with_words = [start for start, stop in spans if set(tokens.pos[start:stop]) != {"PUNCT"}]
    return [0, *starts_with_words[1:]]


def gather_boundary_states(states: DenseArray, words: range) -> DenseArray:
    """Concatenate the `states` on both sides of the boundary before each of `words`."""
    return np.hstack([states[words.start - 1 : words.stop - 1], states[words.start : words.stop]])


def is_clause_head(tokens: TokenTable, word: int) -> bool:
    """Return whether `word` is a verb, or has a copula or a subject."""
    return tokens.pos[word] in _VERBAL_POS or tokens.find_child(word, "cop", "nsubj") is not None


def extract_boundary_features(tokens: TokenTable, word: int) -> Features:
    """Return the features of the boundary before `word`, which is not the first of `tokens`."""
    left_word = word - 1
    while left_word > max(word - 4, 0) and tokens.pos[left_word] == "PUNCT":
        left_word -= 1
    punctuation = "".join(tokens.lower[left_word + 1 : word])[:3] + "|"
    right_word = word
    if tokens.lower[word] in _OPENING_MARKS and word + 1 < len(tokens):
        right_word += 1
        punctuation += tokens.lower[word]
    features = _extract_surface_features(tokens, word, punctuation)
    if tokens.pos[right_word] != "PUNCT":
        opening_heads = _find_phrase_heads(tokens, right_word, tokens.subtree_firsts, -1)
        features.append(f"relation {tokens.relations[word]}")
        features += _extract_opening_features(tokens, word, opening_heads, punctuation)
        features += _extract_closing_features(tokens, left_word, tokens.relations[opening_heads[-1]], punctuation)
    return features


def _starts_paragraph(tokens: TokenTable, word: int) -> bool:
    return tokens.paragraph_indices[word] != tokens.paragraph_indices[word - 1]


def _find_phrase_heads(tokens: TokenTable, word: int, subtree_edges: list[int], step: int) -> list[int]:
    """Return the heads of the phrases whose edge in the direction `step` is `word`, from the smallest up."""
    heads = [word]
    while len(heads) < _MAX_PHRASE_DEPTH and (head := tokens.heads[heads[-1]]) != ROOT:
        outer_words = range(word + step, subtree_edges[head] + step, step)
        if len(outer_words) > _MAX_EDGE_PUNCTUATION or any(tokens.pos[outer] != "PUNCT" for outer in outer_words):
            break
        heads.append(head)
    return heads


def _describe_phrase(tokens: TokenTable, head: int) -> str:
    form = tokens.tags[head] if tokens.pos[head] in _VERBAL_POS else is_clause_head(tokens, head)
    return f"{tokens.relations[head]} {form}"


def _list_clause_relations(tokens: TokenTable, heads: list[int]) -> list[str]:
    relations = (tokens.relations[head] for head in heads if is_clause_head(tokens, head))
    return [relation for relation in relations if relation not in ("aux", "cop")]


def _extract_surface_features(tokens: TokenTable, word: int, punctuation: str) -> Features:
    lower = tokens.lower
    tags = tokens.tags
    get_value = tokens.get_value
    sentence_start = tokens.sentence_bounds[tokens.sentence_indices[word]]
    sentence_stop = tokens.sentence_bounds[tokens.sentence_indices[word] + 1]
    break_count = (word == sentence_start) + _starts_paragraph(tokens, word)
    has_verb_before = "VERB" in tokens.pos[max(sentence_start, word - 8) : word]
    has_verb_after = "VERB" in tokens.pos[word : min(sentence_stop, word + 6)]
    return [
        f"edge {break_count}",
        f"edge {break_count} {punctuation}",
        f"edge {break_count} {tags[word - 1]} {tokens.words[word].text[0].isupper()}",
        f"edge {break_count} {tokens.pos[word]}",
        *(f"word {offset} {get_value(lower, word + offset)}" for offset in (-1, 0, 1)),
        *(f"tag {offset} {get_value(tags, word + offset)}" for offset in (-2, -1, 0, 1)),
        *(f"tags {offset} {tags[word + offset - 1]} {get_value(tags, word + offset)}" for offset in (0, 1)),
        f"words {lower[word - 1]} {lower[word]}",
        f"word tag {lower[word]} {get_value(tags, word + 1)}",
        f"tag word {tags[word - 1]} {lower[word]}",
        f"pos {tokens.pos[word - 1]} {tokens.pos[word]} {get_value(tokens.pos, word + 1)}",
        f"place {bucketize(word - sentence_start, 1, 2, 3, 5)} {bucketize(sentence_stop - word, 2, 3, 5)}",
        f"verbs [{has_verb_before}, {has_verb_after}] {punctuation}",
        f"mark {punctuation} {tokens.pos[word]}",
    ]


def _extract_opening_features(tokens: TokenTable, word: int, heads: list[int], punctuation: str) -> Features:
    """Describe the largest phrase that opens at the boundary. `heads` is the result of `_find_phrase_heads`."""
    head = heads[-1]
    governor = tokens.heads[head]
    first = tokens.subtree_firsts[head]
    starts_here = first >= word or (first >= word - 2 and tokens.pos[first] == "PUNCT")
    phrase_prefix = f"opens {starts_here} {_describe_phrase(tokens, head)}"
    relation_prefix = f"opens {starts_here} {tokens.relations[head]}"
    has_subject = tokens.find_child(head, "nsubj", "nsubj:pass") is not None
    has_complement = tokens.find_child(head, "obj", "obl", "ccomp") is not None
    return [
        phrase_prefix,
        f"{phrase_prefix} {governor > head} {punctuation}",
        f"{phrase_prefix} word {tokens.lower[heads[0]]}",
        f"{phrase_prefix} arguments [{has_subject}, {has_complement}]",
        f"{relation_prefix} under {tokens.get_value(tokens.pos, governor)} {is_clause_head(tokens, head)}",
        f"{relation_prefix} lemma {tokens.get_value(tokens.lemmas, governor)}",
        f"{relation_prefix} size {bucketize(tokens.subtree_lasts[head] - first, 1, 2, 4, 8)}",
        f"{relation_prefix} above {tokens.get_value(tokens.relations, governor)}",
        f"{relation_prefix} holds {_list_clause_relations(tokens, tokens.children[head][:8])[:1]} {punctuation}",
        f"opened {_list_clause_relations(tokens, heads)[:2]}",
    ]


def _extract_closing_features(tokens: TokenTable, left_word: int, opening_relation: str, punctuation: str) -> Features:
    """Describe the largest phrase that closes at `left_word`, and its combination with the one that opens."""
    heads = _find_phrase_heads(tokens, left_word, tokens.subtree_lasts, 1)
    head = heads[-1]
    phrase = _describe_phrase(tokens, head)
    clause_relations = _list_clause_relations(tokens, heads)
    is_clause = is_clause_head(tokens, head)
    governor_lemma = tokens.get_value(tokens.lemmas, tokens.heads[head]) if is_clause else ""
    first_word = tokens.lower[tokens.subtree_firsts[head]] if is_clause else ""
    return [
        f"closes {phrase}",
        f"closes {phrase} {tokens.heads[head] > head} {punctuation}",
        f"closes {tokens.relations[head]} lemma {governor_lemma}",
        f"closes {phrase} first {first_word}",
        f"closed {clause_relations[:1]} {punctuation}",
        f"closed {clause_relations[-1:]} {opening_relation}",
        f"meets {phrase} {opening_relation}",
        f"lemma before {tokens.lemmas[left_word]} {opening_relation}",
    ]
