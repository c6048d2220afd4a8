"""Scores on published test sets, always with their coverage."""

from compsem.evaluate.analogy import AnalogyScore, analogies
from compsem.evaluate.chain_scoring import score_chains
from compsem.evaluate.change import ChangeScore, semantic_change
from compsem.evaluate.coreference import resolver
from compsem.evaluate.litbank import books
from compsem.evaluate.metaphor import MetaphorScore, metaphors
from compsem.evaluate.phrase_similarity import PhraseScore, compositionality, phrases
from compsem.evaluate.rhetoric import pk, relations
from compsem.evaluate.text_similarity import sentence_similarity
from compsem.evaluate.word_similarity import SimilarityScore, similarity

__all__ = [
    "AnalogyScore",
    "ChangeScore",
    "MetaphorScore",
    "PhraseScore",
    "SimilarityScore",
    "analogies",
    "books",
    "compositionality",
    "metaphors",
    "phrases",
    "pk",
    "relations",
    "resolver",
    "score_chains",
    "semantic_change",
    "sentence_similarity",
    "similarity",
]
