"""The tokens of a mention that a replacement repeats."""

import re
import unicodedata
from collections.abc import Iterator

from compsem.discourse.common.markup.label_syntax import NAME_PARTICLES
from compsem.discourse.common.markup.layout import BlockKind, get_block_kind
from compsem.discourse.common.token_table import Span, TokenTable
from compsem.discourse.coreference.clustering.person_names import TITLES
from compsem.discourse.coreference.mentions.attributes import Animacy
from compsem.discourse.coreference.mentions.dependencies import find_conjuncts, get_entity_type
from compsem.discourse.coreference.mentions.lexicon import NOUN_GENDERS, UNKNOWN_CLASS
from compsem.discourse.coreference.mentions.mention import Mention

_QUANTIFIERS = frozenset(["every", "each", "no", "any", "either", "neither", "none"])
_QUANTIFIED_PRONOUNS = frozenset(["nobody", "anyone", "anybody", "everyone", "everybody"])
_NON_REPEATABLE_DETERMINERS = _QUANTIFIERS | _QUANTIFIED_PRONOUNS
_NON_REPEATABLE_HEADS = _NON_REPEATABLE_DETERMINERS | {"this", "that", "one"}
_CENTRAL_DETERMINERS = frozenset(["a", "an", "the", "this", "that", "these", "those"])
_PREDETERMINERS = frozenset(["all", "both", "half", "of"])
_QUANTITY_NOUNS = frozenset(["lot", "lots", "plenty", "couple", "number", "bunch", "dozens", "hundreds", "thousands"])
_PARTITIVE_NUMERALS = frozenset(["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"])
_TITLE_WORDS = frozenset([*NOUN_GENDERS, *TITLES, "dr"])
_PERCEPTION_VERBS = frozenset(["see", "watch", "hear", "feel", "notice"])
_MULTIWORD_ENTITY_TYPES = frozenset(["ORG", "WORK_OF_ART", "LAW", "EVENT", "FAC", "PRODUCT"])
_NAME_LINK_WORDS = frozenset(["of", "the", "&"])
# A correctly parsed noun phrase contains none of these. An underscore inside a word is part of an identifier.
_PARSE_ERROR_PATTERN = re.compile(r"--|[—;:!?*<>]|^_|_$")
_EMOJI_CATEGORY = "So"
_CLOSING_MARKS = ("”", '"', ")")
_MAX_PHRASE_LENGTH = 10  # tokens
_MAX_COORDINATION_LENGTH = 14  # tokens
_MAX_COMPLEMENT_LENGTH = 5  # tokens of an "of" phrase


def is_quantified(tokens: TokenTable, mention: Mention) -> bool:
    """Return whether `mention` is a phrase such as "every child" or "nobody", which has no referent to repeat."""
    determiner = tokens.get_value(tokens.lower, tokens.find_child(mention.head, "det"))
    return not _NON_REPEATABLE_DETERMINERS.isdisjoint([determiner, tokens.lower[mention.head]])


def is_label(tokens: TokenTable, mention: Mention) -> bool:
    """Return whether `mention` is the name before a speaker's turn, or an email's sender or recipient."""
    return get_block_kind(tokens.document.sentences[mention.sentence]) in (BlockKind.SPEAKER, BlockKind.ADDRESSEE)


def find_partitive_noun(tokens: TokenTable, mention: Mention) -> int | None:
    """Return the plural noun of a phrase such as "two of the servers", or `None` for another mention."""
    head = mention.head
    if mention.coordinated or tokens.lower[head] not in _PARTITIVE_NUMERALS:
        return None
    noun = _find_complement(tokens, mention, head + 1)
    return noun if noun is not None and tokens.tags[noun] == "NNS" else None


def _is_repeatable(tokens: TokenTable, mention: Mention) -> bool:
    head = mention.head
    if mention.pronoun or is_quantified(tokens, mention):
        return False
    if mention.name or (mention.coordinated and tokens.tags[head] == "PRP"):
        return True
    if tokens.pos[head] == "ADJ":
        return tokens.get_value(tokens.lower, tokens.find_child(head, "det")) == "the"  # "the poor"
    return tokens.pos[head] in ("NOUN", "PROPN") and tokens.lower[head] not in _NON_REPEATABLE_HEADS


def _is_capitalized(tokens: TokenTable, token: int) -> bool:
    return tokens.words[token].text[0].isupper()


def _find_person_name_start(tokens: TokenTable, mention: Mention) -> int:
    first = mention.name[0]
    while first > mention.first and tokens.lower[first - 1] in NAME_PARTICLES:
        first -= 1
    has_title = first > mention.first and tokens.lower[first - 1].rstrip(".") in _TITLE_WORDS
    if has_title and _is_capitalized(tokens, first - 1):
        first -= 1
    # "The Queen" and "the Invisible Man" keep their article, and "the painter Turner" does not.
    is_epithet = all(_is_capitalized(tokens, token) for token in range(mention.first + 1, first))
    if tokens.lower[mention.first] == "the" and is_epithet and (len(mention.name) == 1 or first == mention.first + 1):
        return mention.first
    return first


def _find_phrase_start(tokens: TokenTable, mention: Mention) -> int:
    """Skip what precedes the determiner and is no part of the phrase: a false start, another argument, an emoji."""
    head = mention.head
    first = mention.first
    for token in range(mention.first + 1, head):
        is_determiner = tokens.lower[token] in _CENTRAL_DETERMINERS and tokens.heads[token] == head
        if is_determiner and tokens.lower[token - 1] != "-" and not mention.name:
            has_predeterminer = tokens.lower[token - 1] in _PREDETERMINERS
            if not has_predeterminer:
                first = token
            elif not _CENTRAL_DETERMINERS.isdisjoint(tokens.lower[first : token - 1]):
                first = token - 1
        elif tokens.lower[token] == "," and token + 1 == head and not mention.name:
            first = head
    while first < head and unicodedata.category(tokens.lower[first][0]) == _EMOJI_CATEGORY:
        first += 1
    return first


def _is_well_formed(tokens: TokenTable, first: int, stop: int, max_length: int) -> bool:
    if stop - first > max_length or tokens.paragraph_indices[first] != tokens.paragraph_indices[stop - 1]:
        return False
    # Inline code and URLs contain any character.
    words = [tokens.lower[token] for token in range(first, stop) if tokens.pos[token] != "SYM"]
    if any(_PARSE_ERROR_PATTERN.search(word) for word in words if not word.startswith("`")):
        return False
    has_balanced_quotes = words.count("“") == words.count("”") and words.count('"') % 2 == 0
    return has_balanced_quotes and words.count("(") == words.count(")")


def _find_complement(tokens: TokenTable, mention: Mention, stop: int) -> int | None:
    """Return the head of a short "of" phrase that starts at `stop`, inside the mention."""
    if stop < mention.stop and tokens.lower[stop] == "of":
        complement = tokens.heads[stop]
        if stop < complement < min(mention.stop, stop + _MAX_COMPLEMENT_LENGTH):
            return complement
    return None


def _find_compound_start(tokens: TokenTable, head: int) -> int:
    first = head
    while first > 0 and tokens.relations[first - 1] == "compound" and first <= tokens.heads[first - 1] <= head:
        first -= 1
    return first


def _find_name_stop(tokens: TokenTable, mention: Mention, stop: int) -> int:
    """Extend a name to the end of its named entity, as for "Procter & Gamble" and "The Lord of the Rings"."""
    if get_entity_type(tokens, mention.head) not in _MULTIWORD_ENTITY_TYPES:
        return stop
    link_words = _NAME_LINK_WORDS | {"for"} if tokens.lower[mention.first] == "the" else _NAME_LINK_WORDS
    for token in range(stop, tokens.sentence_bounds[mention.sentence + 1]):
        if not tokens.entity_tags[token].startswith("I-"):
            break
        if _is_capitalized(tokens, token):
            stop = token + 1
        elif tokens.lower[token] not in link_words:
            break
    return stop


def _find_introduced_name(tokens: TokenTable, mention: Mention) -> Span | None:
    """Return the name in a phrase such as "an engineer named Tom Hill"."""
    first = mention.head + 2
    if mention.name or first >= mention.stop or tokens.lower[mention.head + 1] not in ("named", "called"):
        return None
    stop = first
    while stop < mention.stop and tokens.pos[stop] == "PROPN":
        stop += 1
    is_complete = stop == mention.stop or tokens.pos[stop] in ("PUNCT", "PRON")
    return (first, stop) if stop > first and is_complete else None


def _ends_with_mistagged_verb(tokens: TokenTable, mention: Mention) -> bool:
    """Test for "saw a bird descend", in which the parser takes a word that is no noun for the head."""
    head = mention.head
    if mention.name or mention.kind != UNKNOWN_CLASS or tokens.tags[head] != "NN" or head == mention.first:
        return False
    follows_noun = tokens.pos[head - 1] == "NOUN"
    return follows_noun and tokens.get_value(tokens.lemmas, tokens.heads[head]) in _PERCEPTION_VERBS


def _iter_phrase_ranges(tokens: TokenTable, mention: Mention) -> Iterator[Span]:
    """Yield the token ranges that name the referent, the most informative first."""
    head = mention.head
    if mention.coordinated:
        last_conjunct = max(find_conjuncts(tokens, head), default=head)
        if tokens.find_child(last_conjunct, "appos", "acl:relcl") is None and tokens.pos[mention.stop - 1] != "CCONJ":
            yield mention.first, mention.stop
        yield mention.first, last_conjunct + 1
        return
    if introduced_name := _find_introduced_name(tokens, mention):
        yield introduced_name
    first = _find_phrase_start(tokens, mention)
    stop = head if _ends_with_mistagged_verb(tokens, mention) else max([head, *mention.name]) + 1
    complement = _find_complement(tokens, mention, stop)
    if mention.name and (name_stop := _find_name_stop(tokens, mention, stop)) > stop:
        yield first, name_stop
    if mention.name and mention.animacy is Animacy.PERSON:
        first = _find_person_name_start(tokens, mention)
        if complement is not None and tokens.lower[first] == "the" and _is_capitalized(tokens, complement):
            yield first, complement + 1  # "the Duke of York"
    elif complement is not None:
        is_quantity = tokens.lower[head] in _QUANTITY_NOUNS and tokens.lower[first] != "the"
        yield (stop + 1 if is_quantity else first), complement + 1
    elif tokens.get_value(tokens.pos, stop) == "NUM" and tokens.heads[stop] == head:
        yield first, stop + 1
    yield first, stop
    if tokens.get_value(tokens.lower, stop) in _CLOSING_MARKS:
        yield first, stop + 1
    yield (mention.name[0] if mention.name else _find_compound_start(tokens, head)), stop


def find_phrase_range(tokens: TokenTable, mention: Mention) -> Span | None:
    """Find the tokens that name a mention's referent, without its clauses and appositives.

    Args:
        tokens: The parsed document.
        mention: Any mention.

    Returns:
        The token range, or `None` if the mention is a pronoun, is quantified, or is too long or malformed to repeat.
    """
    if is_label(tokens, mention):
        is_initial = len(mention.text) == 1  # "Q", "A", or "I" for the interviewer
        return None if is_initial else (tokens.sentence_bounds[mention.sentence], mention.head + 1)
    if (noun := find_partitive_noun(tokens, mention)) is not None:
        return _find_compound_start(tokens, noun), noun + 1
    if not _is_repeatable(tokens, mention):
        return None
    max_length = _MAX_COORDINATION_LENGTH if mention.coordinated else _MAX_PHRASE_LENGTH
    token_ranges = _iter_phrase_ranges(tokens, mention)
    return next((span for span in token_ranges if _is_well_formed(tokens, *span, max_length)), None)
