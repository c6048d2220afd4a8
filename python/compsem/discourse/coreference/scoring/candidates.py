"""Candidate antecedents: the nearby mentions, and similar mentions at any distance."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator

from compsem.discourse.coreference.mentions.attributes import Animacy, Form
from compsem.discourse.coreference.mentions.columns import NO_MENTION
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.mention_table import MentionTable, get_initials
from compsem.discourse.coreference.scoring.constraints import has_name, is_pronoun
from compsem.discourse.coreference.scoring.pairs import MentionPairs, PairChunk, count_preceding, iter_anaphor_ranges

# Window sizes, in mentions.
_THIRD_PERSON_WINDOW = 70
_SPEECH_PARTICIPANT_WINDOW = 25
_DEFINITE_WINDOW = 20
_NOMINAL_WINDOW = 10
_CATAPHORA_WINDOW = 8

_MAX_UNRELATED_CANDIDATES = 26  # of a pronoun; more distant ones must be names, speakers or of its family
_MAX_MENTIONS_PER_KEY = 6
_MAX_NAME_KEYS = 4
_PERSON_NAME_KEY = object()


def _compute_similarity_keys(table: MentionTable, index: int) -> list[Hashable]:
    """Return the keys that a mention shares with similar mentions."""
    mention = table.mentions[index]
    if mention.pronoun:
        family = mention.pronoun.family
        return [(family, None), (family, table.columns.speaker_lemma_hash[index], table.is_quoted(mention))]
    name = table.names[index]
    if not name:
        return [table.lemmas[index], table.columns.content_hash[index]]
    keys: list[Hashable] = [table.lemmas[index], *name[:_MAX_NAME_KEYS], name]
    if len(name) > 1:
        keys.append(get_initials(name))
    return keys


def _is_person_name(mention: Mention) -> bool:
    return bool(mention.name) and (mention.animacy is Animacy.PERSON or mention.gender_evidence.is_known)


def _may_refer_to_person_name(mention: Mention) -> bool:
    return mention.is_gendered_pronoun or (mention.form is Form.DEFINITE and mention.animacy is Animacy.PERSON)


def _get_window_size(table: MentionTable, index: int) -> int:
    if index in table.participants.labels:
        return 0  # a speaker's label can repeat a name or a noun, but does not refer to what was just said
    mention = table.mentions[index]
    if mention.pronoun:
        return _THIRD_PERSON_WINDOW if mention.person == 3 else _SPEECH_PARTICIPANT_WINDOW
    return _DEFINITE_WINDOW if mention.form is Form.DEFINITE else _NOMINAL_WINDOW


def _find_structural_candidates(table: MentionTable, index: int) -> list[int]:
    """Return a pronoun's cataphoric candidates, its clause's subjects and its speech participants."""
    pronoun = table.mentions[index]
    columns = table.columns
    candidates = []
    for later_index, later in enumerate(table.mentions[index + 1 : index + 1 + _CATAPHORA_WINDOW], index + 1):
        if later.sentence == pronoun.sentence and not later.pronoun:
            candidates.append(later_index)
    candidates.append(table.get_index_by_head(int(columns.subject[index])))
    candidates.append(table.get_index_by_head(int(columns.main_subject[index])))
    if pronoun.person != 3:
        candidates.append(int(columns.speaker[index]))
        candidates.append(int(columns.addressee[index]))
    return candidates


def _iter_candidates(table: MentionTable) -> Iterator[list[int]]:
    """Yield each mention's candidates: the earlier ones, nearest first, and then the later ones."""
    recent_by_key: dict[Hashable, deque[int]] = defaultdict(lambda: deque(maxlen=_MAX_MENTIONS_PER_KEY))
    for index, mention in enumerate(table.mentions):
        keys = set(_compute_similarity_keys(table, index))
        candidates = set(range(max(index - _get_window_size(table, index), 0), index))
        for key in keys:
            candidates.update(recent_by_key[key])
        if _may_refer_to_person_name(mention):
            candidates.update(recent_by_key[_PERSON_NAME_KEY])
        if mention.pronoun:
            candidates.update(_find_structural_candidates(table, index))
        candidates -= {index, NO_MENTION}
        yield sorted(candidates, key=lambda candidate: (candidate > index, abs(index - candidate)))

        for key in keys:
            recent_by_key[key].append(index)
        if _is_person_name(mention):
            recent_by_key[_PERSON_NAME_KEY].append(index)


def _prune_distant_candidates(table: MentionTable, pairs: MentionPairs) -> MentionPairs:
    anaphor = table.select_columns(pairs.anaphors)
    candidate = table.select_columns(pairs.antecedents)
    is_unrelated = (
        is_pronoun(anaphor)
        & (anaphor.family != candidate.family)
        & ~has_name(candidate)
        & (anaphor.speaker != pairs.antecedents)
        & (pairs.antecedents < pairs.anaphors)
    )
    is_near = count_preceding(pairs.anaphors, pairs.is_allowed) < _MAX_UNRELATED_CANDIDATES
    return pairs.select(is_near | ~is_unrelated)


def generate_candidate_pairs(table: MentionTable) -> list[PairChunk]:
    """Pair every mention with its candidate antecedents.

    Args:
        table: The document's mentions.

    Returns:
        The pairs in chunks. Each anaphor's earlier candidates come first, the nearest first.
    """
    candidate_lists = _iter_candidates(table)
    chunks = []
    for anaphor_range in iter_anaphor_ranges(table):
        candidates = {anaphor: next(candidate_lists) for anaphor in anaphor_range}
        pairs = MentionPairs.from_candidates(table, candidates)
        chunks.append(PairChunk(anaphor_range, _prune_distant_candidates(table, pairs)))
    return chunks
