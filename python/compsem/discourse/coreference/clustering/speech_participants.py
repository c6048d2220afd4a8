"""Links from *I* and *you* to the speaker and the addressee of their turn."""

from compsem.discourse.coreference.clustering.entities import EntityClusters
from compsem.discourse.coreference.mentions.attributes import Animacy, PronounFamily
from compsem.discourse.coreference.mentions.columns import NO_MENTION


def find_speech_participant(clusters: EntityClusters, anaphor: int) -> int | None:
    """Return the speaker for *I* and the addressee for *you*, if a label or a speech verb names them."""
    table = clusters.table
    if anaphor in table.participants.antecedents:
        return table.participants.antecedents[anaphor]
    mention = table.mentions[anaphor]
    family = mention.pronoun_family
    turn = table.turns[table.turn_indices[mention.head]]
    if not turn.is_explicit or family not in (PronounFamily.I, PronounFamily.YOU):
        return None
    index = table.get_index_by_head(turn.speaker if family is PronounFamily.I else turn.addressee)
    if index == NO_MENTION:
        return None
    participant = table.mentions[index]
    if participant.animacy is Animacy.THING or table.tokens.paragraph_indices[participant.head] != turn.paragraph:
        return None
    return None if clusters.violates_constraints(anaphor, index) else index
