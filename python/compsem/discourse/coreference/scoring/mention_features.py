"""Features of a single mention. Saved models depend on the feature strings."""

from collections import Counter

from compsem.discourse.common.component import Features
from compsem.discourse.common.token_table import bucketize
from compsem.discourse.coreference.mentions.attributes import Animacy
from compsem.discourse.coreference.mentions.dependencies import get_case_marker, get_entity_type
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.mention_table import MentionTable, find_connective

CONTEXT_WORD_PREFIX = "context "
_MAX_CHILD_FEATURES = 12
_RATE_TOKEN_COUNT = 1000  # a mention's rate is its frequency per this many tokens


def _extract_local_features(table: MentionTable, mention: Mention) -> Features:
    tokens = table.tokens
    head = mention.head
    governor = tokens.heads[head]
    determiner = tokens.find_child(head, "det", "nmod:poss")
    # A possessor is represented by its tag, so that "his" and "her" have the same feature.
    determiner_column = tokens.lower if tokens.get_value(tokens.relations, determiner) == "det" else tokens.tags
    return [
        f"form {mention.form} {mention.coordinated}",
        f"number {mention.number}",
        f"animacy {mention.animacy}",
        f"sexed {abs(mention.gender_evidence)}",
        f"pronoun {mention.pronoun_family.mask_gender()} {mention.possessive} {mention.is_reflexive}",
        f"tag {tokens.tags[head]}",
        f"entity {get_entity_type(tokens, head)}",
        f"class {mention.kind}",
        f"name {min(len(mention.name), 3)}",
        f"determiner {tokens.get_value(determiner_column, determiner)}",
        f"length {bucketize(mention.stop - mention.first, 2, 3, 4, 6, 10)}",
        f"relation {tokens.relations[head]}",
        f"role {mention.role}",
        f"case {get_case_marker(tokens, head)}",
        f"depth {bucketize(tokens.depths[head], 1, 2, 3, 4, 6)}",
        f"quoted {table.is_quoted(mention)}",
        f"place {bucketize(mention.first - tokens.sentence_bounds[mention.sentence], 1, 3, 8, 16)}",
        f"sentence {bucketize(mention.sentence, 1, 2, 5)}",
        f"clause {tokens.relations[mention.clause]}",
        f"governor {tokens.get_value(tokens.pos, governor)} {tokens.get_value(tokens.relations, governor)}",
        f"cue {find_connective(tokens, mention.clause)}",
        f"verb {mention.role} {tokens.get_value(tokens.lemmas, mention.verb)}",
        f"before {tokens.get_value(tokens.tags, mention.first - 1)}",
        f"after {tokens.get_value(tokens.tags, mention.stop)}",
        *sorted({f"has {tokens.relations[child]}" for child in tokens.children[head][:_MAX_CHILD_FEATURES]}),
    ]


def _extract_context_words(table: MentionTable, mention: Mention) -> Features:
    """Return the features that need much training text, and that an encoder's states make redundant."""
    tokens = table.tokens
    head = mention.head
    features = [f"governor {tokens.get_value(tokens.lemmas, tokens.heads[head])}"]
    if mention.pronoun:
        for label, token in (("previous", head - 1), ("next", head + 1), ("second", head + 2)):
            # A neighboring "he" or "she" would reveal a gender.
            is_pronoun = tokens.get_value(tokens.pos, token) == "PRON"
            features.append(f"{label} {tokens.get_value(tokens.tags if is_pronoun else tokens.lower, token)}")
    elif (modifier := tokens.find_child(head, "amod")) is not None:
        features.append(f"modifier {tokens.lower[modifier]}")
    return [CONTEXT_WORD_PREFIX + feature for feature in features]


def _find_first_person_name(table: MentionTable) -> set[str]:
    for mention, name in zip(table.mentions, table.names, strict=True):
        if name and mention.animacy is Animacy.PERSON:
            return set(name)
    return set()


def extract_mention_features(table: MentionTable) -> list[Features]:
    """Extract the features of every mention.

    No feature distinguishes *he* from *she*, so that no word can be learned to go with either.

    Args:
        table: The document's mentions.

    Returns:
        The feature strings of each mention.
    """
    lemma_counts = Counter(table.lemmas)
    name_word_counts = Counter(word for name in table.names for word in name)
    first_person_name = _find_first_person_name(table)
    token_count = max(len(table.tokens), _RATE_TOKEN_COUNT)
    earlier_counts = Counter[str]()
    feature_rows = []
    for mention, lemma, name in zip(table.mentions, table.lemmas, table.names, strict=True):
        features = _extract_local_features(table, mention) + _extract_context_words(table, mention)
        if not mention.pronoun:
            frequency = max([lemma_counts[lemma], *(name_word_counts[word] for word in name)])
            features.append(f"seen {bucketize(earlier_counts[lemma], 1, 2, 4)}")
            features.append(f"rate {bucketize(_RATE_TOKEN_COUNT * frequency // token_count, 2, 3, 6)}")
            if name:
                features.append(f"first named {not first_person_name.isdisjoint(name)}")
            elif not mention.gender_evidence.is_known:
                features.append(f"lemma {lemma}")
        earlier_counts[lemma] += 1
        feature_rows.append(features)
    return feature_rows
