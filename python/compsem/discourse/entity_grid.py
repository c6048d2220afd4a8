"""How well each sentence follows the one before: an entity grid (Barzilay and Lapata 2008), and lexical cohesion."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from compsem.discourse.common.classifier import predict_probabilities
from compsem.discourse.common.component import Features
from compsem.discourse.common.sources import Source
from compsem.discourse.common.token_table import TokenTable, bucketize
from compsem.discourse.coreference.api import resolve
from compsem.discourse.coreference.resolution import Resolution
from compsem.discourse.rst.parser import RhetoricalParser
from compsem.discourse.rst.unit_table import CONTENT_POS
from compsem.errors import DataError, StrPath
from compsem.syntax.document import Sentence

# The saved labels of the classifier. The first is column 0, since labels are sorted.
REAL_ORDER = "real"
SHUFFLED_ORDER = "shuffled"

STEM_LENGTH = 6  # characters of a lemma that are compared
MAX_GRID_FEATURES = 16
UNRESOLVED_CONFIDENCE = 0.4  # below which a pronoun counts as unresolved

_ROLE_LETTERS = {"subject": "S", "object": "O", "other": "X"}  # from the most prominent
_FINITE_TAGS = ("VBD", "VBZ", "VBP", "MD")


class GridCell(NamedTuple):
    """An entity's most prominent mention in a sentence: its `role` (S, O or X) and its `form`."""

    role: str
    form: str


_ABSENT = GridCell("-", "")

GridRow = dict[int, GridCell]  # of one sentence, by the index of the chain


class Transition(NamedTuple):
    """Two consecutive sentences.

    Attributes:
        before: The first sentence.
        after: The second sentence.
        score: The probability that such a pair is from a real text and not a shuffled one.
        shared: The entities that both mention.
    """

    before: Sentence
    after: Sentence
    score: float
    shared: list[str]


@dataclass(frozen=True, repr=False)
class Coherence:
    """The coherence of a text.

    Attributes:
        transitions: Each pair of consecutive sentences, with its score.
        entities: A mention of each coreference chain.
        roles: For each sentence, the role and form of the entities that it mentions.
    """

    transitions: list[Transition]
    entities: list[str]
    roles: list[GridRow]

    def grid(self) -> list[tuple[str, str]]:
        """Return each entity with its role in each sentence: S for subject, O for object, X for other, - for none."""
        return [
            (name, "".join(row.get(index, _ABSENT).role for row in self.roles))
            for index, name in enumerate(self.entities)
        ]

    @property
    def score(self) -> float:
        """The logistic function of the transitions' mean log odds, from 0 to 1. Shuffled text gets less than 0.5."""
        scores = [transition.score for transition in self.transitions]
        mean_log_odds = np.mean([math.log((score + 1e-6) / (1 - score + 1e-6)) for score in scores])
        return 1 / (1 + math.exp(-mean_log_odds))

    @property
    def weakest(self) -> Transition:
        """The transition with the lowest score."""
        return min(self.transitions, key=lambda transition: transition.score)

    def __repr__(self) -> str:
        return f"<Coherence {self.score:.2f} over {len(self.transitions):,} transitions>"


def coherence(
    text: Source | Resolution,
    *,
    model: RhetoricalParser | StrPath = "fast",
    explain: bool = False,
    encoder: StrPath | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> Coherence:
    """Score how well the sentences of an English text follow one another, and find its weakest transition.

    Args:
        text: A string, the `Path` of a file or a `Document`, which the resolver `"fast"` reads; or the result of
            `resolve` with any model.
        model: A rhetorical parser, its name or its file. It holds the classifier's weights.
        explain: Passed to `resolve`.
        encoder: Passed to `resolve`.
        device: Passed to `resolve`.
        threads: Passed to `resolve`.

    Returns:
        The scores and the entity grid.

    Raises:
        DataError: If `text` has fewer than two sentences.

    Examples:
        >>> import compsem as cs
        >>> result = cs.discourse.coherence("Ann bought a car. She drove it to Leeds. Bananas grow in Peru.")
        >>> result.weakest.after.text
        'Bananas grow in Peru.'
    """
    classifier = RhetoricalParser.open(model).coherence_classifier
    if isinstance(text, Resolution):
        resolution = text
    else:
        resolution = resolve(text, explain=explain, encoder=encoder, device=device, threads=threads)
    sentences = resolution.document.sentences
    if len(sentences) < 2:
        raise DataError("Coherence is measured between sentences, and text has fewer than two. Give a longer text.")
    grid = _build_grid(resolution)
    names = [next((mention for mention in chain if not mention.pronoun), chain[0]).text for chain in resolution.chains]
    scores = predict_probabilities(classifier, extract_transition_features(resolution))[:, 0].tolist()
    transitions = []
    for index, score in enumerate(scores):
        shared_names = [names[chain_index] for chain_index in sorted(grid[index].keys() & grid[index + 1].keys())]
        transitions.append(Transition(sentences[index], sentences[index + 1], score, shared_names))
    return Coherence(transitions, names, grid)


def extract_transition_features(resolution: Resolution) -> list[Features]:
    """Return the features of each pair of consecutive sentences. The strings are saved in models."""
    tokens = resolution.tokens
    grid = _build_grid(resolution)
    sentences = list(itertools.starmap(range, itertools.pairwise(tokens.sentence_bounds)))
    stems = [
        {tokens.lemmas[word][:STEM_LENGTH] for word in words if tokens.pos[word] in CONTENT_POS} for words in sentences
    ]
    sentence_frequencies = Counter(itertools.chain.from_iterable(stems))
    unresolved_counts = Counter(
        link.pronoun.sentence
        for link in resolution.pronouns
        if link.pronoun.person == 3 and link.confidence < UNRESOLVED_CONFIDENCE and not link.pronoun.pleonastic
    )
    tenses = [_find_tense(tokens, words) for words in sentences]
    is_question = [tokens.lower[words[-1]] == "?" for words in sentences]

    def measure_cohesion(first: int, second: int) -> int:
        """Weight each shared stem by the inverse of the number of other sentences that have it."""
        shared_stems = stems[first] & stems[second] if first >= 0 else set()
        weight = sum(1 / (sentence_frequencies[stem] - 1) for stem in shared_stems)
        return bucketize(int(30 * weight * min(len(sentences) / 30, 1)), 1, 3, 6, 12, 25, 50)

    return [
        [
            *_extract_grid_features(resolution, grid[before], grid[after]),
            f"cohesion {measure_cohesion(before, after)}",
            f"earlier {measure_cohesion(before - 1, after)}",
            f"unresolved {min(unresolved_counts[after], 2)}",
            f"tenses {tenses[before]} {tenses[after]}",
            f"shared {min(len(grid[before].keys() & grid[after].keys()), 3)}",
            f"marks {is_question[before]} {is_question[after]}",
        ]
        for before, after in itertools.pairwise(range(len(sentences)))
    ]


def _build_grid(resolution: Resolution) -> list[GridRow]:
    roles_by_prominence = list(_ROLE_LETTERS)
    grid: list[GridRow] = [{} for _ in resolution.document.sentences]
    for chain_index, chain in enumerate(resolution.chains):
        # The most prominent mention is written last.
        for mention in sorted(chain, key=lambda mention: roles_by_prominence.index(mention.role), reverse=True):
            grid[mention.sentence][chain_index] = GridCell(_ROLE_LETTERS[mention.role], mention.form)
    return grid


def _extract_grid_features(resolution: Resolution, row_before: GridRow, row_after: GridRow) -> Features:
    features = set()
    for chain_index in row_before.keys() | row_after.keys():
        before = row_before.get(chain_index, _ABSENT)
        after = row_after.get(chain_index, _ABSENT)
        salience = bucketize(100 * len(resolution.chains[chain_index]) // len(resolution.document.sentences), 10, 30)
        features.add(f"grid {before.role}{after.role} {salience}")
        if _ABSENT not in (before, after):
            features.add(f"form {after.form} {salience}")
    return sorted(features)[:MAX_GRID_FEATURES]


def _find_tense(tokens: TokenTable, words: range) -> str:
    return next((tokens.tags[word] for word in words if tokens.tags[word] in _FINITE_TAGS), "-")
