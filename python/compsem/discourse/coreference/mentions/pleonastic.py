"""Classification of *it* as pleonastic or referential."""

from enum import StrEnum

from compsem.discourse.common.classifier import DenseArray, predict_probabilities
from compsem.discourse.common.component import Features, ModelComponent
from compsem.discourse.common.token_table import ROOT, TokenTable, bucketize
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.syntax.pleonastic import find_pleonastic_pattern, is_pleonastic

_CLAUSE_MARKERS = ("that", "to", "whether", "if", "how", "who", "for")
_MARKER_WINDOW = 10  # tokens
_CLAUSE_WINDOW = 14  # tokens
_MAX_CHILD_FEATURES = 4
# The classifier must be confident to override the rules. These were tuned on development data.
_THRESHOLD_WITH_RULE = 0.3
_THRESHOLD_WITHOUT_RULE = 0.7


class PleonasticLabel(StrEnum):
    """The classes of the classifier. The values are saved, and their sorted order gives the columns."""

    PLEONASTIC = "empty"
    REFERENTIAL = "refers"


_PLEONASTIC_COLUMN = sorted(PleonasticLabel).index(PleonasticLabel.PLEONASTIC)


def select_it_pronouns(tokens: TokenTable, mentions: list[Mention]) -> list[Mention]:
    """Return the `mentions` that are the pronoun *it*, in order."""
    return [mention for mention in mentions if mention.pronoun and tokens.lower[mention.head] == "it"]


def _describe_following_clause(tokens: TokenTable, token: int, predicate: str) -> Features:
    """Describe the first clause marker after *it*. It is found by word order, as the parser often misattaches it."""
    sentence_stop = tokens.sentence_bounds[tokens.sentence_indices[token] + 1]
    for marker in range(token + 1, min(token + _CLAUSE_WINDOW, sentence_stop)):
        word = tokens.lower[marker]
        if tokens.pos[marker] == "PUNCT" and word != "-":
            return [f"no clause {predicate}", f"punctuation {predicate} {bucketize(marker - token, 3, 5)}"]
        is_preposition = tokens.tags[marker] == "IN" and word == "to"
        if word in _CLAUSE_MARKERS and not is_preposition:
            verb = tokens.heads[marker]
            # In "it is easy to clean", the missing object is what "it" refers to.
            has_complement = verb != ROOT and tokens.find_child(verb, "obj", "ccomp", "xcomp") is not None
            clause = f"clause {word} {tokens.tags[marker]}"
            return [
                clause,
                f"{clause} {predicate} {has_complement}",
                f"{clause} {predicate} {bucketize(marker - token, 4, 6, 9)}",
                f"{clause} after {tokens.tags[marker - 1]}",
                f"{word} after {tokens.lemmas[marker - 1]}",
                f"{word} with {tokens.get_value(tokens.lemmas, tokens.heads[token])}",
                f"{clause} in {tokens.get_value(tokens.relations, verb)} {predicate}",
            ]
    return [f"no clause {predicate}"]


def extract_pleonastic_features(tokens: TokenTable, token: int) -> Features:
    """Extract the classifier's features for one *it*.

    Args:
        tokens: The parsed document.
        token: Token index of the pronoun.

    Returns:
        The feature strings.
    """
    sentence_index = tokens.sentence_indices[token]
    sentence = tokens.document.sentences[sentence_index]
    position = token - tokens.sentence_bounds[sentence_index]
    pattern = find_pleonastic_pattern(sentence, position)

    window_stop = min(token + _MARKER_WINDOW, tokens.sentence_bounds[sentence_index + 1])
    marker = next((word for word in tokens.lower[token + 1 : window_stop] if word in _CLAUSE_MARKERS), "")

    head = tokens.heads[token]
    relation = tokens.relations[token]
    head_pos = tokens.get_value(tokens.pos, head)
    right_children = [] if head == ROOT else [child for child in tokens.children[head] if child > head]
    word_after_head = ""
    if tokens.get_value(tokens.pos, head + 1) in ("PUNCT", "SCONJ", "PART", "ADP"):
        word_after_head = tokens.lower[head + 1]
    return [
        f"rule {is_pleonastic(sentence, position)}",
        f"any pattern {bool(pattern)}",
        f"pattern {pattern}",
        f"relation {relation}",
        f"head {tokens.get_value(tokens.lemmas, head)}",
        f"predicate {relation} {head_pos}",
        f"next {tokens.get_value(tokens.lower, token + 1)}",
        f"before {tokens.get_value(tokens.lower, token - 1)}",
        f"opener {relation} {head_pos} {marker}",
        f"after head {head_pos} {word_after_head}",
        f"tags {' '.join(tokens.get_value(tokens.pos, token + step) for step in (1, 2, 3))}",
        *_describe_following_clause(tokens, token, f"{relation} {head_pos}"),
        *(f"child {head_pos} {tokens.relations[child]}" for child in right_children[:_MAX_CHILD_FEATURES]),
    ]


def mark_pleonastic(
    tokens: TokenTable, mentions: list[Mention], classifier: ModelComponent, token_states: DenseArray | None
) -> None:
    """Set `pleonastic` on each *it*, in place.

    Args:
        tokens: The parsed document.
        mentions: The document's mentions.
        classifier: The trained classifier.
        token_states: Encoder states of shape `(token_count, state_dim)`, or `None` without an encoder.
    """
    pronouns = select_it_pronouns(tokens, mentions)
    heads = [pronoun.head for pronoun in pronouns]
    feature_rows = [extract_pleonastic_features(tokens, head) for head in heads]
    head_states = None if token_states is None else token_states[heads]
    scores = predict_probabilities(classifier, feature_rows, head_states)[:, _PLEONASTIC_COLUMN].tolist()
    for pronoun, features, probability in zip(pronouns, feature_rows, scores, strict=True):
        threshold = _THRESHOLD_WITH_RULE if "rule True" in features else _THRESHOLD_WITHOUT_RULE
        pronoun.pleonastic = "pattern weather" in features or probability > threshold
