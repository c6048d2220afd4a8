"""The verbs whose subject is nearly always a person."""

import re

from compsem.discourse.common.token_table import TokenTable

# The forms are listed, since the lemmatizer fails where the tagger does. Companies also "say" and "agree".
_HUMAN_VERBS = frozenset(
    re.findall(
        r"\w+",
        """answered apologized asked ate awoke beamed beckoned begged believed bit blinked blushed bowed chuckled
        clutched complained confessed coughed counted cried crouched curtseyed curtsied drank dreamed dreamt exclaimed
        explained faltered feared felt flinched flushed forgot frowned gasped gazed giggled glanced glared grabbed
        grimaced grinned groaned grumbled grunted guessed hated heard hesitated hoped hugged hurried interrupted jeered
        kissed knelt knew knitted laughed leaned leant liked listened loved mumbled murmured muttered nodded noticed
        paced paused peered pleaded pondered prayed pretended protested realised realized remarked remembered replied
        retorted sang sat scowled screamed shivered shouted shrugged shuddered sighed smiled sneered sneezed sniffed
        snored snorted sobbed spoke stammered stared stepped stooped strode strolled swore talked thanked thought
        understood waited walked wanted watched waved wept whispered winced winked wiped wished woke wondered wrote
        yawned yelled asks cries grins knows laughs nods replies shrugs sighs smiles thinks whispers""",
    )
)


def precedes_human_verb(tokens: TokenTable, first: int, stop: int) -> bool:
    """Return whether the tokens in `range(first, stop)` start a clause such as "Dale only smiled"."""
    if tokens.get_value(tokens.pos, first - 1) in ("ADP", "DET"):
        return False
    verb = stop + (tokens.get_value(tokens.pos, stop) == "ADV")
    return not _HUMAN_VERBS.isdisjoint([tokens.get_value(tokens.lower, stop), tokens.get_value(tokens.lower, verb)])
