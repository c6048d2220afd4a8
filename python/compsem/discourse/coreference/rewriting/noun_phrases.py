"""The noun phrase that can replace a pronoun."""

from collections.abc import Mapping

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.mentions.dependencies import find_conjuncts
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.rewriting.capitalization import get_medial_spelling
from compsem.discourse.coreference.rewriting.phrase_ranges import find_partitive_noun, find_phrase_range, is_label

_INDEFINITE_DETERMINERS = frozenset(
    ["a", "an", "some", "another", "one", "many", "several", "few", "such", "most", "what", "which"]
)
_NAME_DETERMINERS = frozenset(["a", "an", "some", "many", "several", "most"])  # rarely part of a name
_FOCUS_WORDS = frozenset(["only", "even", "just", "also", "quite"])
_FILLERS = frozenset(["uh", "um", "er", "erm"])


def _make_definite(tokens: TokenTable, first: int, head: int) -> dict[int, str]:
    """Return new spellings, by token index, that make the phrase from `first` to `head` definite."""
    spellings = {}
    token = first
    if token < head and tokens.lower[token] in _FOCUS_WORDS and tokens.pos[token + 1] in ("DET", "NUM", "PROPN"):
        spellings[token] = ""
        token += 1
    is_name = tokens.tags[head].startswith("NNP") and tokens.lower[token] not in _NAME_DETERMINERS
    if is_name or tokens.pos[token] == "PROPN":
        return spellings
    # "Such a day" becomes "the day".
    determiner_first = token
    while token < head and tokens.lower[token] in _INDEFINITE_DETERMINERS and tokens.lower[token + 1] != "-":
        spellings[token] = ""
        token += 1
    if token > determiner_first:
        spellings[determiner_first] = "the"
    elif token < head and tokens.relations[token] == "nummod" and tokens.tags[head] == "NNS":
        spellings[token] = f"the {tokens.lower[token]}"
    return spellings


def _find_definite_spellings(tokens: TokenTable, mention: Mention, first: int, stop: int) -> dict[int, str]:
    spellings = _make_definite(tokens, first, mention.head)
    if mention.coordinated:
        for conjunct in find_conjuncts(tokens, mention.head):
            determiner = tokens.find_child(conjunct, "det", "nummod")
            if determiner is not None and conjunct < stop:
                spellings |= _make_definite(tokens, determiner, conjunct)
    return spellings


def _find_omissions(tokens: TokenTable, mention: Mention, first: int, stop: int) -> dict[int, str]:
    """Return empty spellings for fillers, and for the appositives inside a coordination with their commas."""
    omitted = [token for token in range(first, stop) if tokens.words[token].text in _FILLERS]
    if mention.coordinated:
        for conjunct in (mention.head, *find_conjuncts(tokens, mention.head)):
            child = tokens.find_child(conjunct, "appos", "acl:relcl", "nummod", "amod")
            if child is None or child < conjunct or tokens.lower[conjunct + 1] != ",":
                continue
            next_token = tokens.subtree_lasts[child] + 1
            if tokens.lower[next_token : next_token + 2] == [",", "and"]:
                omitted += range(conjunct + 1, next_token + 1)
    return dict.fromkeys(omitted, "")


def _needs_article(tokens: TokenTable, mention: Mention, first: int, stop: int) -> bool:
    """Test whether the phrase has no determiner, and omits the mention's determiner or its restrictive modifier."""
    if mention.name or tokens.pos[first] in ("DET", "PRON", "PROPN"):
        return False
    if first != mention.first:
        return any(map(str.isalnum, tokens.get_text(mention.first, first)))
    # "Researchers at MIT" are "the researchers", and not researchers in general.
    is_bare_plural = tokens.tags[mention.head] == "NNS" and not mention.coordinated
    if not is_bare_plural or any(tokens.relations[token] in ("det", "nmod:poss") for token in range(first, stop)):
        return False
    return stop < mention.stop and tokens.pos[stop] in ("ADP", "PRON", "VERB")


def _build_label_phrase(tokens: TokenTable, first: int, stop: int) -> str:
    """Return a speaker's label as it is written, or "Anna Lee" for "Lee, Anna"."""
    surname, _, given_name = _join_words(tokens, first, stop, {}).partition(", ")
    return f"{given_name} {surname}".lstrip()


def _build_partitive_phrase(tokens: TokenTable, mention: Mention, first: int, noun: int) -> str:
    """Return "the server" for "one of the servers", and "the two servers" for "two of the servers"."""
    numeral = tokens.lower[mention.head]
    if numeral == "one":
        return f"the {_join_words(tokens, first, noun + 1, {noun: tokens.words[noun].lemma})}"
    return f"the {numeral} {_join_words(tokens, first, noun + 1, {})}"


def _join_words(tokens: TokenTable, first: int, stop: int, spellings: Mapping[int, str]) -> str:
    """Join words with single spaces where the text has white space. Markup between them is omitted."""
    fragments = []
    for token in range(first, stop):
        word = tokens.words[token]
        if token > first and any(map(str.isspace, tokens.document.text[tokens.words[token - 1].end : word.start])):
            fragments.append(" ")
        fragments.append(spellings.get(token, word.text))
    return " ".join("".join(fragments).split())


def build_noun_phrase(
    tokens: TokenTable, mention: Mention, pronoun_spellings: Mapping[int, str] | None = None, *, is_person: bool = False
) -> str | None:
    """Build the phrase that would repeat a mention inside a sentence.

    Args:
        tokens: The parsed document.
        mention: Any mention.
        pronoun_spellings: The text that replaces each pronoun inside the phrase, by token index. By default an
            initial third-person possessive becomes "the".
        is_person: Whether *he* or *she* refers to the mention, so that a capitalized bare noun is a name.

    Returns:
        The phrase, made definite and without sentence-initial capitalization, or `None` if there is none.
    """
    token_range = find_phrase_range(tokens, mention)
    if token_range is None:
        return None
    first, stop = token_range
    if is_label(tokens, mention):
        return _build_label_phrase(tokens, first, stop)
    if (noun := find_partitive_noun(tokens, mention)) is not None:
        return _build_partitive_phrase(tokens, mention, first, noun)
    spellings = {first: get_medial_spelling(tokens, first, mention, is_person)}
    spellings |= _find_definite_spellings(tokens, mention, first, stop)
    if tokens.tags[first] == "PRP$" and tokens.lower[first] not in ("my", "our", "your"):
        spellings[first] = "the"
    spellings |= pronoun_spellings or {}
    spellings |= _find_omissions(tokens, mention, first, stop)
    phrase = _join_words(tokens, first, stop, spellings)
    needs_article = _needs_article(tokens, mention, first, stop) and not phrase.startswith("the ")
    return f"the {phrase}" if needs_article else phrase
