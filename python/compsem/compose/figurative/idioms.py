"""Compositionality: how closely a phrase's usage matches the composition of its words."""

from compsem.compose.models.model import Model
from compsem.compose.models.operands import compute_row_cosines
from compsem.compose.phrases.observed_vectors import ObservedVectors, check_observed
from compsem.runtime.validation import check_instance


def compositionality(model: Model, observed: ObservedVectors) -> dict[str, float]:
    """Compute the cosine of each phrase's observed vector with its composed vector.

    An idiom scores low. The vector of a rare phrase is noisy, which also lowers its score, so compare phrases of
    similar frequency.

    Args:
        model: The composition model.
        observed: The result of `observe`, or a dict from phrase to vector.

    Returns:
        The cosine of each phrase.

    Raises:
        UsageError: If `model` is not a `Model`, or the phrases were observed in another space.
        UnknownWordError: If a word is not in the vocabulary.

    Examples:
        >>> import compsem as cs
        >>> space = cs.Space(["red", "tape"], [[1, 0, 0], [0, 1, 0]])
        >>> cs.compose.compositionality(cs.compose.Additive(space), {"red tape": [0, 0, 1]})
        {'red tape': 0.0}
    """
    check_instance("model", model, Model)
    phrases = check_observed(observed, model.space)
    composed = model.compose_batch([tuple(name.split(" ")) for name in phrases.words])
    return dict(zip(phrases.words, compute_row_cosines(composed, phrases.vectors).tolist(), strict=True))
