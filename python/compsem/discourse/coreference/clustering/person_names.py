"""Person names. Evidence about a name from the whole text prevents one wrong link from merging two people."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.mentions.attributes import Gender
from compsem.discourse.coreference.mentions.lexicon import NOUN_GENDERS
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.scoring.pairs import ScoredMention

_HONORIFICS = ("mr", "mrs", "miss", "lady", "sir", "lord")
_MILITARY_RANKS = ("admiral", "captain", "colonel", "general", "lieutenant", "major", "sergeant")
KINSHIP_TITLES = ("aunt", "uncle")
# Each title's normalized form. Different nonempty forms before one surname mark two people.
TITLES = {
    "ms": "",
    **dict.fromkeys(("mister", "monsieur", "herr", "signor", "señor"), "mr"),
    **dict.fromkeys(("madame", "mme", "missus", "frau", "signora", "señora"), "mrs"),
    **dict.fromkeys(("mademoiselle", "mlle", "fräulein", "signorina", "señorita"), "miss"),
    **dict.fromkeys(("baron", "duke", "viscount"), "lord"),
    **dict.fromkeys(("baroness", "countess", "duchess", "viscountess"), "lady"),
    **dict.fromkeys(("emperor", "king", "prince"), "king"),
    **dict.fromkeys(("empress", "princess", "queen"), "queen"),
    **dict.fromkeys(("dr", "doctor", "prof", "professor"), "dr"),
    **{title: title for title in (*_HONORIFICS, *KINSHIP_TITLES)},
    **dict.fromkeys(_MILITARY_RANKS, "rank"),
}
_EPITHETS = ("poor", "dear", "dearest", "cousin")
_NAME_BREAK = re.compile(r"[,;:!?\"“”—]|--")
_MIN_VOTES = 3
_MIN_VOTE_FRACTION = 0.8
_MAX_SCORE = 50  # keeps the exponential finite


class PersonName(NamedTuple):
    """A normalized `title`, which may be empty, and the lower-case `words` of a name."""

    title: str
    words: tuple[str, ...]

    @property
    def title_gender(self) -> Gender:
        """The gender that the title implies."""
        return NOUN_GENDERS.get(self.title, Gender.UNKNOWN)


def trim_name(tokens: TokenTable, mention: Mention) -> list[int]:
    """Return the tokens of a mention's name, without the lower-case words and the clauses that a wrong parse adds."""
    capitalized = [token for token in mention.name if tokens.words[token].text[:1].isupper()] or mention.name
    if len(capitalized) > 1 and tokens.lower[capitalized[0]] in _EPITHETS:
        capitalized = capitalized[1:]
    name_tokens = capitalized[:1]
    for token in capitalized[1:]:
        if _NAME_BREAK.search(tokens.get_text(name_tokens[-1], token + 1)):
            break
        name_tokens.append(token)
    return name_tokens


def parse_person_name(tokens: TokenTable, mention: Mention) -> PersonName | None:
    """Separate the title from a mention's name.

    Args:
        tokens: The parsed document.
        mention: Any mention.

    Returns:
        The name, or `None` for a coordination or a mention without a name.
    """
    if not mention.name or mention.coordinated:
        return None
    name_tokens = trim_name(tokens, mention)
    words = [tokens.lower[token].rstrip(".") for token in name_tokens]
    title = ""
    if len(words) > 1 and words[0] in TITLES:
        title = words.pop(0)
    elif name_tokens[0] > 0 and (name_tokens[0] > mention.first or tokens.words[name_tokens[0] - 1].text.istitle()):
        title = tokens.lower[name_tokens[0] - 1].rstrip(".")
    return PersonName(TITLES.get(title, ""), tuple(words))


def have_conflicting_titles(first_names: set[PersonName], second_names: set[PersonName]) -> bool:
    """Return whether two sets of titled names give one surname different titles, as Mrs Croft and Admiral Croft do."""
    return any(
        first.title != second.title and first.words[-1] == second.words[-1]
        for first in first_names
        for second in second_names
    )


def are_disjoint_names(first_names: set[PersonName], second_names: set[PersonName]) -> bool:
    """Return whether both sets are nonempty and have no word in common."""
    if not first_names or not second_names:
        return False
    first_words = {word for name in first_names for word in name.words}
    return all(first_words.isdisjoint(name.words) for name in second_names)


def infer_name_genders(
    names: Sequence[PersonName | None], mentions: Sequence[Mention], scored_mentions: Iterable[ScoredMention]
) -> dict[PersonName, Gender]:
    """Infer the gender of recurring names. Each *he* or *she* distributes one vote over its nominal candidates.

    Args:
        names: The name of each mention, or `None`.
        mentions: The document's mentions.
        scored_mentions: The candidates of each anaphor, with their scores.

    Returns:
        A certain gender for each name that has several votes, nearly all for that gender.
    """
    votes: dict[PersonName, dict[Gender, float]] = defaultdict(lambda: defaultdict(float))
    for scored in scored_mentions:
        pronoun = mentions[scored.anaphor]
        if not pronoun.is_gendered_pronoun:
            continue
        candidate_names = []
        scores = [0.0]  # of having no antecedent
        for candidate, score in zip(scored.candidates, scored.scores, strict=True):
            # A link to another pronoun is no evidence about a name.
            if not mentions[candidate].pronoun:
                candidate_names.append(names[candidate])
                scores.append(score)
        weights = np.exp(np.array(scores).clip(max=_MAX_SCORE))
        for name, probability in zip(candidate_names, (weights[1:] / weights.sum()).tolist(), strict=True):
            if name is not None:
                votes[name][pronoun.gender_evidence] += probability

    name_genders = {}
    for name, votes_by_gender in votes.items():
        required_votes = max(_MIN_VOTES, _MIN_VOTE_FRACTION * sum(votes_by_gender.values()))
        for gender, vote_count in votes_by_gender.items():
            if vote_count >= required_votes:
                name_genders[name] = gender
    return name_genders
