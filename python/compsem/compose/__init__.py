"""Composition of word vectors into phrase and sentence vectors.

Examples:
    >>> import compsem as cs
    >>> space = cs.Space(["old", "dog", "hound"], [[1, 0], [0, 1], [1, 1]])
    >>> cs.compose.Additive(space).neighbors("old dog", 1)[0][0]
    'hound'
"""

from compsem.compose.figurative.idioms import compositionality
from compsem.compose.figurative.metaphor import Metaphors
from compsem.compose.figurative.metaphor_classifier import MetaphorClassifier
from compsem.compose.figurative.metonymy import Implied, implied_verbs
from compsem.compose.models.base_estimator import BaseEstimator, restore_estimator
from compsem.compose.models.categorical import Kronecker, Relational
from compsem.compose.models.cocomposition import CoComposition
from compsem.compose.models.full_additive import FullAdditive
from compsem.compose.models.lexical_function import LexicalFunction
from compsem.compose.models.mixtures import Additive, Dilation, Multiplicative, WeightedAdditive
from compsem.compose.models.model import Model
from compsem.compose.models.senses import Sense, Senses
from compsem.compose.models.syntactic import Syntactic
from compsem.compose.models.tensor import Tensor
from compsem.compose.phrases.counting import count_phrases
from compsem.compose.phrases.observed_vectors import observe
from compsem.compose.phrases.parsing import KINDS
from compsem.storage.serialization import SavedFile

__all__ = [
    "KINDS",
    "Additive",
    "CoComposition",
    "Dilation",
    "FullAdditive",
    "Implied",
    "Kronecker",
    "LexicalFunction",
    "MetaphorClassifier",
    "Metaphors",
    "Model",
    "Multiplicative",
    "Relational",
    "Sense",
    "Senses",
    "Syntactic",
    "Tensor",
    "WeightedAdditive",
    "compositionality",
    "count_phrases",
    "implied_verbs",
    "observe",
]

# Each class under the name that saved files and the command line use.
MODELS: dict[str, type[BaseEstimator]] = {
    model_class.name: model_class
    for model_class in (
        Additive,
        WeightedAdditive,
        Multiplicative,
        Dilation,
        FullAdditive,
        CoComposition,
        LexicalFunction,
        Tensor,
        Relational,
        Kronecker,
        Syntactic,
        Senses,
        Metaphors,
        MetaphorClassifier,
    )
}


def from_saved(saved: SavedFile) -> BaseEstimator:
    """Restore a model of any class in `MODELS`.

    Args:
        saved: The contents of a file that the model's `save` wrote.

    Returns:
        The model, with its space.
    """
    return restore_estimator(saved, MODELS)
