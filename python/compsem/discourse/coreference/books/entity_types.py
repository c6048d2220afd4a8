"""Classification of the mentions that have one of LitBank's entity types."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

from compsem.discourse.common.classifier import predict_probabilities
from compsem.discourse.common.component import Features, ModelComponent
from compsem.discourse.common.token_table import TokenTable, bucketize
from compsem.discourse.coreference.mentions.dependencies import get_case_marker, get_entity_type
from compsem.discourse.coreference.mentions.mention import Mention

_MAX_CHAIN_SAMPLE = 50  # mentions


class MentionLabel(StrEnum):
    """The classes of both classifiers. The values are saved, and their sorted order gives the columns."""

    NEGATIVE = "negative"
    POSITIVE = "positive"


_POSITIVE_COLUMN = sorted(MentionLabel).index(MentionLabel.POSITIVE)


def _get_determiner(tokens: TokenTable, mention: Mention) -> str:
    determiner = tokens.find_child(mention.head, "det", "nmod:poss")
    if determiner is None:
        return "none"
    return tokens.lower[determiner] if tokens.relations[determiner] == "det" else "possessor"


def _extract_local_features(tokens: TokenTable, mention: Mention) -> Features:
    head = mention.head
    return [
        f"class {mention.kind} {mention.form}",
        f"animacy {mention.animacy} {mention.form}",
        f"number {mention.number} {bool(mention.name)}",
        f"tag {tokens.tags[head]}",
        f"relation {tokens.relations[head]}",
        f"case {get_case_marker(tokens, head)}",
        f"determiner {_get_determiner(tokens, mention)}",
        f"entity {get_entity_type(tokens, head)}",
        f"gender {abs(mention.gender_evidence)}",
    ]


def extract_entity_features(
    tokens: TokenTable,
    mentions: Sequence[Mention],
    chains: Iterable[list[Mention]],
    name_features: Mapping[Mention, Features],
) -> list[Features]:
    """Describe each mention for the decision whether it has one of LitBank's entity types.

    Args:
        tokens: The parsed document.
        mentions: Its mentions.
        chains: Its coreference chains.
        name_features: The result of `extract_name_features`, by mention.

    Returns:
        The features of each mention.
    """
    chain_features: dict[Mention, Features] = {}
    for chain in chains:
        nominal = next((mention for mention in chain[:_MAX_CHAIN_SAMPLE] if not mention.pronoun), None)
        if nominal is not None:
            features = [
                f"chain class {nominal.kind}",
                f"chain {nominal.animacy}",
                f"chain {tokens.lemmas[nominal.head]}",
            ]
            chain_features |= dict.fromkeys(chain, features)
    feature_rows = []
    for mention in mentions:
        head = mention.head
        feature_rows.append(
            [
                *_extract_local_features(tokens, mention),
                *name_features.get(mention, ()),
                *(f"{feature} {mention.pronoun_family}" for feature in chain_features.get(mention, ["no chain"])),
                f"lemma {tokens.lemmas[head]}",
                f"form {tokens.lower[head]}",
                f"suffix {tokens.lemmas[head][-3:]}",
                f"governor {tokens.get_value(tokens.lemmas, tokens.heads[head])} {mention.role}",
                f"coordinated {mention.coordinated} {mention.animacy}",
                f"size {bucketize(mention.stop - mention.first, 2, 3, 5, 9, 16)}",
                f"before {tokens.get_value(tokens.lower, head - 1)}",
                f"after {tokens.get_value(tokens.lower, head + 1)}",
            ]
        )
    return feature_rows


def predict_positive(classifier: ModelComponent, feature_rows: Sequence[Features]) -> list[float]:
    """Return the probability of `MentionLabel.POSITIVE` that `classifier` gives to each of `feature_rows`."""
    probabilities: list[float] = predict_probabilities(classifier, feature_rows)[:, _POSITIVE_COLUMN].tolist()
    return probabilities
