"""The names that a user declares for people, and the mentions that have them."""

import itertools
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from compsem.discourse.common.token_table import Span, TokenTable
from compsem.discourse.coreference.mentions.attributes import Animacy, Form, Gender, Number
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.errors import UsageError

log = logging.getLogger("compsem")

type Aliases = Mapping[str, Iterable[str] | str]
type _Words = tuple[str, ...]

_WORD = re.compile(r"[^\W_]+")
_WORD_SEPARATOR = re.compile(r"[\s.'’-]*")  # "Mrs. Dale" also matches "Mrs Dale", and may be wrapped
_EXAMPLE = '{"Louisa": ["Mrs. Bounderby"]}'


def _split_words(name: str) -> _Words:
    return tuple(_WORD.findall(name.casefold()))


def _list_names(declared_name: object, other_names: object) -> list[str]:
    if isinstance(other_names, str):
        other_names = [other_names]
    if not isinstance(other_names, Iterable) or isinstance(other_names, bytes | Mapping):
        raise UsageError(f"aliases[{declared_name!r:.60}] must be a list of names, not {other_names!r:.60}.")
    names = [declared_name, *other_names]
    for name in names:
        if not isinstance(name, str) or not _split_words(name):
            raise UsageError(f"aliases contains {name!r:.60}, expected a name with a letter or digit: {_EXAMPLE}.")
    return list(map(str, names))


def _has_other_title(tokens: TokenTable, mention: Mention, first: int) -> bool:
    """Test whether a title with a gender precedes token `first`: "Mrs. Dale" is not an occurrence of "Dale"."""
    has_capitalized_prefix = first > mention.first and tokens.words[first - 1].text[:1].isupper()
    return has_capitalized_prefix and mention.gender_evidence.is_certain


def _select_mention(tokens: TokenTable, candidates: list[Mention], first: int, stop: int) -> Mention | None:
    """Return the candidate whose whole name is within the token range, and that is closest to the root."""
    matches = [
        mention
        for mention in candidates
        if first <= mention.core_tokens[0] and mention.core_tokens[-1] < stop
        if not _has_other_title(tokens, mention, first)
    ]
    return min(matches, key=lambda mention: tokens.depths[mention.head], default=None)


def _create_mention(tokens: TokenTable, first: int, stop: int) -> Mention:
    """Create the mention of a declared name that the parser did not recognize."""
    head = tokens.find_head(first, stop)
    start, end = tokens.get_offsets(first, stop)
    text = tokens.get_text(first, stop)
    return Mention(start, end, text, sentence=tokens.sentence_indices[head], head=head, first=first, stop=stop)


def _share_genders(mentions: list[Mention]) -> None:
    """Give the mentions of one person the gender of their titles, if these agree."""
    genders = {mention.gender_evidence for mention in mentions if mention.gender_evidence.is_certain}
    if len(genders) == 1:
        gender: Gender = genders.pop()
        for mention in mentions:
            mention.gender_evidence = gender


class AliasTable:
    """The declared names of people.

    Args:
        aliases: The other names of each person, by the person's name.

    Raises:
        UsageError: If `aliases` is malformed, or gives one name to two people.
    """

    def __init__(self, aliases: Aliases) -> None:
        if not isinstance(aliases, Mapping):
            raise UsageError(f"aliases must be a dictionary such as {_EXAMPLE}, not {aliases!r:.60}.")
        self._declared_names: dict[_Words, str] = {}
        self._unmatched_names: dict[_Words, str] = {}
        self._capitalized_names: set[_Words] = set()
        for declared_name, other_names in aliases.items():
            for name in _list_names(declared_name, other_names):
                self._add_name(name, declared_name)
        self._lengths = sorted({len(words) for words in self._declared_names}, reverse=True)

    def _add_name(self, name: str, declared_name: str) -> None:
        words = _split_words(name)
        previous_name = self._declared_names.setdefault(words, declared_name)
        if previous_name != declared_name:
            raise UsageError(
                f"aliases gives {name!r} to both {previous_name!r} and {declared_name!r}. List it for only one of them."
            )
        self._unmatched_names[words] = name
        if not name.islower():
            self._capitalized_names.add(words)

    def _is_occurrence(self, text: str, matches: list[re.Match[str]], words: _Words) -> bool:
        if words not in self._declared_names:
            return False
        if words in self._capitalized_names and text[matches[0].start() : matches[-1].end()].islower():
            return False  # "rose" is not Rose
        separators = (text[left.end() : right.start()] for left, right in itertools.pairwise(matches))
        return all(map(_WORD_SEPARATOR.fullmatch, separators))

    def _iter_occurrences(self, text: str) -> Iterator[tuple[Span, _Words]]:
        """Yield the character span and the words of each occurrence. The longest name at a position is preferred."""
        matches = list(_WORD.finditer(text))
        text_words = tuple(match[0].casefold() for match in matches)
        index = 0
        while index < len(matches):
            step = 1
            for length in self._lengths:
                words = text_words[index : index + length]
                if self._is_occurrence(text, matches[index : index + length], words):
                    step = len(words)
                    yield (matches[index].start(), matches[index + step - 1].end()), words
                    break
            index += step

    def mark_mentions(self, tokens: TokenTable, mentions: list[Mention]) -> None:
        """Make each occurrence of a declared name a mention of a person, with its `declared_name`.

        Args:
            tokens: The parsed document.
            mentions: Its mentions in the order of their heads, which are changed in place.
        """
        mentions_by_token = defaultdict(list)
        for mention in mentions:
            if not mention.coordinated:
                for token in {mention.head, *mention.name}:
                    mentions_by_token[token].append(mention)

        mentions_by_name = defaultdict(list)
        for span, words in self._iter_occurrences(tokens.document.text):
            first, stop = tokens.find_overlapping_words(*span)
            if first >= stop or tokens.words[first].start != span[0]:
                continue
            candidates = [mention for token in range(first, stop) for mention in mentions_by_token[token]]
            if not candidates and (tokens.pos[first] != "AUX" or stop - first > 1):  # "Will you come?"
                mentions.append(_create_mention(tokens, first, stop))
                candidates = mentions[-1:]
            if (match := _select_mention(tokens, candidates, first, stop)) is None:
                continue
            match.declared_name = self._declared_names[words]
            mentions_by_name[match.declared_name].append(match)
            self._unmatched_names.pop(words, None)
            if not match.pronoun:
                match.form = Form.PROPER
                match.name = match.name or [match.head]
                match.animacy = Animacy.PERSON
                match.number = Number.SINGULAR
        for declared_mentions in mentions_by_name.values():
            _share_genders(declared_mentions)
        mentions.sort(key=lambda mention: (mention.head, not mention.coordinated))

    def warn_unmatched_after[Result](self, results: Iterable[Result]) -> Iterator[Result]:
        """Yield `results`, then log the aliases that `mark_mentions` matched in no document."""
        yield from results
        unmatched = [name for words, name in self._unmatched_names.items() if name != self._declared_names[words]]
        if unmatched:
            log.warning("No mention matches these names in aliases: %s.", ", ".join(map(repr, unmatched)))
