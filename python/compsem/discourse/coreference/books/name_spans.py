"""Candidate names: runs of capitalized words. They depend little on the parse, which often misses a rare name."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.books.human_verbs import precedes_human_verb
from compsem.discourse.coreference.clustering.person_names import TITLES, PersonName
from compsem.discourse.coreference.mentions.attributes import Form, Gender
from compsem.discourse.coreference.mentions.lexicon import NOUN_GENDERS, PRONOUNS
from compsem.discourse.coreference.mentions.mention import Mention

_WORD = re.compile(r"[\W_]*(?P<word>(?:[A-Zd]['’](?=[A-Z]))?[^\W\d_]+(?:[-.][^\W\d_]+)*)(?P<rest>.*)", re.DOTALL)
_MAY_BE_HEADING = re.compile(r"(?![IVX]+$)[^.]{3,}")  # neither an initial nor a numeral
_TITLES = {**TITLES, "m": "mr", "capt": "rank", "col": "rank", "gen": "rank", "lt": "rank", "sgt": "rank"}
_INITIAL_TITLES = ("mr", "mrs", "miss", "ms", "dr", "sir")  # always start a name
_OCCUPATIONS = frozenset(
    re.findall(
        r"\w+",
        """archdeacon bishop chancellor constable corporal count detective dowager farmer governor inspector judge
        master mayor minister nurse officer parson pastor president rabbi rev reverend secretary senator squire""",
    )
)
_TITLE_SURNAMES = ("baron", "bishop", "duke", "earl", "farmer", "judge", "king", "major", "monk", "pope", "prince")
_EPITHETS = ("poor", "dear", "dearest", "old", "young", "little", "good", "cousin", "honourable", "honorable", "hon")
_PLURAL_TITLES = frozenset([*(f"{title}s" for title in TITLES if len(title) > 2), "messrs", "misses", "ladies"])
_PARTICLES = ("de", "du", "des", "la", "le", "van", "von", "der", "den", "di", "da", "del", "bin", "ibn", "al")
_CLOSED_POS = ("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ")
_ARGUMENT_RELATIONS = ("nsubj", "vocative", "nmod:poss")
_MAX_NAME_LENGTH = 8  # tokens


class NameSpan(NamedTuple):
    """An occurrence of a name, which may or may not be a person's.

    Attributes:
        mention: The mention that has the name. It is created if the resolver detected none.
        first: Index of the first token, with any title.
        stop: Index after the last token.
        text: The name as it is written, with its titles.
        name: The parsed name.
        prefixes: The lower-case titles and nouns before the name, such as "mr" and "nurse".
    """

    mention: Mention
    first: int
    stop: int
    text: str
    name: PersonName
    prefixes: tuple[str, ...]

    @property
    def prefix_gender(self) -> Gender:
        """The gender that the title or another prefix implies."""
        genders = (NOUN_GENDERS[prefix] for prefix in self.prefixes if prefix in NOUN_GENDERS)
        return self.name.title_gender or next(genders, Gender.UNKNOWN)


def is_capitalized_by_position(tokens: TokenTable, token: int) -> bool:
    """Return whether `token` starts a sentence, a paragraph or a quotation."""
    if token == 0 or tokens.paragraph_indices[token] != tokens.paragraph_indices[token - 1]:
        return True
    previous = tokens.lower[token - 1]
    if previous.rstrip(".") in _TITLES:
        return False
    is_sentence_start = token == tokens.sentence_bounds[tokens.sentence_indices[token]]
    return is_sentence_start or (previous not in (",", ";") and not previous[-1].isalnum())


def _is_prefix(word: str) -> bool:
    return word in _TITLES or (word in NOUN_GENDERS and word != "guy") or word in _OCCUPATIONS


class _NameFinder:
    """Finds the names of one document."""

    def __init__(self, tokens: TokenTable, mentions: Sequence[Mention]) -> None:
        self._tokens = tokens
        self._mentions_by_head = {mention.head: mention for mention in mentions if not mention.coordinated}
        self._mentions_by_name_token = {token: mention for mention in mentions for token in mention.name}
        self._lowercase_counts = Counter(word.text for word in tokens.words if word.text.islower())
        self._matches = {
            token: match
            for token, word in enumerate(tokens.words)
            if not word.text.islower() and not word.text.endswith("`")  # inline code
            if (match := _WORD.fullmatch(word.text)) and not match["word"].islower()
        }
        self._words = {token: match["word"].lower().replace("’", "'") for token, match in self._matches.items()}
        self._capitalized_counts = Counter(
            word for token, word in self._words.items() if not is_capitalized_by_position(tokens, token)
        )

        self._runs = list(self._iter_runs())
        # Bishop is a surname in a text that has "Anne Bishop".
        self._surnames = {
            self._words[run[-1]]
            for run in self._runs
            if len(run) > 1 and self._words[run[-1]] in _TITLE_SURNAMES and self._words[run[0]] not in _EPITHETS
        }

    def _is_name_word(self, token: int) -> bool:
        tokens = self._tokens
        word = self._words.get(token)
        if word is None or word in _PLURAL_TITLES or word in PRONOUNS or word == "esq":
            return False
        if token in self._mentions_by_name_token or tokens.pos[token] == "PROPN" or word in _TITLES:
            return True
        if self._capitalized_counts[word] > self._lowercase_counts[word]:
            return tokens.pos[token] not in _CLOSED_POS or not is_capitalized_by_position(tokens, token)
        if tokens.pos[token] in _CLOSED_POS:
            return False
        if not is_capitalized_by_position(tokens, token):
            return tokens.words[token].text.istitle()
        if precedes_human_verb(tokens, token, token + 1):
            return not self._lowercase_counts[word] or tokens.tags[token] == "NN"
        is_bare = tokens.find_child(token, "det", "nmod:poss") is None and tokens.pos[token] != "NUM"
        return is_bare and tokens.relations[token].startswith(_ARGUMENT_RELATIONS)

    def _starts_other_name(self, previous: int, token: int) -> bool:
        """Test whether a name ends between two adjacent capitalized words."""
        tokens = self._tokens
        if tokens.paragraph_indices[previous] != tokens.paragraph_indices[token]:
            is_wrapped = tokens.get_text(previous, token + 1).count("\n") == 1
            return not (is_wrapped and self._words[previous] in TITLES)
        if self._matches[previous]["rest"] not in ("", ".") or self._matches[token].start("word") > 0:
            return True
        if _is_prefix(self._words[previous]):
            return False
        is_title = TITLES.get(self._words[token], "king") != "king" and token + 1 in self._words
        if is_title or self._words[token] in _INITIAL_TITLES:
            return True
        spellings = [self._matches[index]["word"] for index in (previous, token)]
        if spellings[0].isupper() != spellings[1].isupper() and all(map(_MAY_BE_HEADING.fullmatch, spellings)):
            return True
        if tokens.sentence_indices[previous] != tokens.sentence_indices[token]:
            return "\n" in tokens.get_text(previous, token + 1) or tokens.pos[token] != "PROPN"
        are_heads = previous in self._mentions_by_head and token in self._mentions_by_head
        is_attached = tokens.heads[previous] == token or tokens.heads[token] == previous
        return are_heads and not is_attached and not tokens.entity_tags[token].startswith("I")

    def _find_next_word(self, token: int) -> int | None:
        """Return the word that continues the name after `token`, across a particle, a hyphen or a title's period."""
        tokens = self._tokens
        following = token + 1
        while tokens.get_value(tokens.lower, following) in _PARTICLES and following not in self._words:
            following += 1
        separator = tokens.get_value(tokens.lower, following)
        if separator == "." and (self._words[token] in _TITLES or len(self._words[token]) == 1):
            following += self._words[token] in ("mr", "mrs", "ms", "dr") or len(self._words[token]) == 1
        elif separator == "-" and following + 1 in self._words:
            following += len(tokens.get_text(token, following + 2).split()) == 1
        is_continued = self._is_name_word(following) and not self._starts_other_name(token, following)
        return following if is_continued else None

    def _iter_runs(self) -> Iterator[list[int]]:
        stop = 0
        for token in self._words:
            if token >= stop and self._is_name_word(token):
                run = [token]
                while (following := self._find_next_word(run[-1])) is not None:
                    run.append(following)
                stop = run[-1] + 1
                if len(run) <= _MAX_NAME_LENGTH:
                    yield run

    def _find_mention(self, run: list[int]) -> Mention:
        tokens = self._tokens
        mentions = [self._mentions_by_head[token] for token in run if token in self._mentions_by_head]
        # In "her nephew Joel", the name is an appositive of the mention's head.
        appositions = (self._mentions_by_name_token.get(token) for token in run)
        mentions += [mention for mention in appositions if mention and mention.head not in mention.name]
        if mentions:
            return min(mentions, key=lambda mention: (not mention.declared_name, tokens.depths[mention.head]))
        head = tokens.find_head(run[0], run[-1] + 1)
        mention = Mention(form=Form.PROPER, sentence=tokens.sentence_indices[head], head=head, name=run)
        mention.set_span(tokens, run[0], run[-1] + 1)
        return mention

    def _format_name(self, run: list[int]) -> str:
        start = self._tokens.words[run[0]].start + self._matches[run[0]].start("word")
        end = self._tokens.words[run[-1]].start + self._matches[run[-1]].end("word")
        end += len(self._words[run[-1]]) == 1 and self._matches[run[-1]]["rest"] == "."
        return " ".join(self._tokens.document.text[start:end].split())

    def _is_common_word(self, run: list[int]) -> bool:
        """Test whether only its position capitalizes the first word of `run`, as in "Tell Anne Dale"."""
        word = self._words[run[0]]
        if _is_prefix(word) or self._capitalized_counts[word] or not self._lowercase_counts[word]:
            return False
        is_name_complete = len(run) > 2 or self._tokens.pos[run[0]] != "PROPN"
        return len(word) > 1 and is_name_complete

    def _build_span(self, run: list[int]) -> NameSpan | None:
        if len(run) > 1 and self._is_common_word(run):
            run = run[1:]
        mention = self._find_mention(run)
        while len(run) > 1 and self._words[run[0]] in _EPITHETS:
            run = run[1:]
        words = [self._words[token] for token in run]
        prefix_count = next((index for index, word in enumerate(words[:-1]) if not _is_prefix(word)), len(words) - 1)
        prefixes = tuple(words[:prefix_count])
        title = next((_TITLES[prefix] for prefix in reversed(prefixes) if prefix in _TITLES), "")
        is_unnamed = _is_prefix(words[-1]) and prefix_count == len(words) - 1 and title not in _INITIAL_TITLES
        is_surname = words[-1] in self._surnames and self._tokens.get_value(self._tokens.pos, run[0] - 1) != "DET"
        if is_unnamed and not is_surname and not mention.declared_name:
            return None
        name = PersonName(title, tuple(words[prefix_count:]))
        return NameSpan(mention, run[0], run[-1] + 1, self._format_name(run), name, prefixes)

    def _build_elliptical_span(self, span: NameSpan) -> NameSpan | None:
        """Return the first name of "Mr. and Mrs. Dale", given the second."""
        token = span.first - 2
        title = self._words.get(token, "")
        if not span.name.title or title not in _TITLES or self._tokens.lower[token + 1] != "and":
            return None
        if _TITLES[title] == span.name.title or self._tokens.get_value(self._tokens.pos, token - 1) == "DET":
            return None
        if self._words.get(token - 1) in _TITLES:  # "Miss King and Mr. Dale"
            return None
        text = " ".join([self._tokens.words[token].text, *span.text.split()[len(span.prefixes) :]])
        name = PersonName(_TITLES[title], span.name.words)
        return NameSpan(self._find_mention([token]), token, token + 1, text, name, (title,))

    def find_spans(self) -> list[NameSpan]:
        spans: dict[Mention, NameSpan] = {}
        for span in filter(None, map(self._build_span, self._runs)):
            spans.setdefault(span.mention, span)
            if first_conjunct := self._build_elliptical_span(span):
                spans.setdefault(first_conjunct.mention, first_conjunct)
        for mention in self._mentions_by_head.values():
            if mention.declared_name and mention not in spans:
                first = mention.core_tokens[0]
                stop = mention.core_tokens[-1] + 1
                name = PersonName("", tuple(self._tokens.lower[first:stop]))
                spans[mention] = NameSpan(mention, first, stop, self._tokens.get_text(first, stop), name, ())
        return sorted(spans.values(), key=lambda span: span.first)


def find_name_spans(tokens: TokenTable, mentions: Sequence[Mention]) -> list[NameSpan]:
    """Find the candidate names of a document.

    Args:
        tokens: The parsed document.
        mentions: Its mentions.

    Returns:
        The names in text order, each with a different mention. A title alone is no name.
    """
    return _NameFinder(tokens, mentions).find_spans()
