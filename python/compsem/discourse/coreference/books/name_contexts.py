"""The contexts of a name that show what it denotes. They depend little on the parse."""

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.books.layout import NARRATION, QuotationLayout
from compsem.discourse.coreference.books.name_spans import NameSpan
from compsem.discourse.coreference.mentions.speaker_attribution import SPEECH_VERBS

_LOCATIVE_MARKERS = ("in", "at", "into", "near", "through", "across", "throughout", "outside", "via")
_DIRECTIONAL_MARKERS = ("to", "from", "towards", "toward")
_MOTION_VERBS = frozenset(
    ["arrive", "come", "drive", "fly", "go", "journey", "move", "remove", "return", "ride", "sail", "travel", "walk"]
)
_GAZE_VERBS = frozenset(["frown", "gaze", "glance", "glare", "laugh", "look", "nod", "smile", "stare", "wink"])
_GAZE_WINDOW = 4  # tokens before a name
_ARTICLES = ("the", "a", "an", "two", "three")


def find_left_context(tokens: TokenTable, span: NameSpan) -> int:
    """Return the index of the token before `span` and its adjective or opening mark, or -1."""
    token = span.first - 1
    is_skipped = tokens.get_value(tokens.pos, token) == "ADJ" or tokens.get_value(tokens.lower, token) in ("_", "*")
    return token - is_skipped


def has_article(tokens: TokenTable, span: NameSpan) -> bool:
    """Return whether an article or a small number precedes `span`, as with a ship or a family."""
    token = find_left_context(tokens, span)
    return tokens.get_value(tokens.lower, token) in _ARTICLES


def is_locative(tokens: TokenTable, span: NameSpan) -> bool:
    """Return whether `span` follows a preposition of location or time, as in "at Leeds" and "went to Leeds"."""
    if tokens.get_value(tokens.tags, span.stop) == "POS":
        return False
    left = tokens.get_value(tokens.lower, find_left_context(tokens, span))
    governor = tokens.get_value(tokens.lemmas, tokens.heads[span.mention.head])
    if left in _DIRECTIONAL_MARKERS:
        return governor in _MOTION_VERBS
    return left in _LOCATIVE_MARKERS and _GAZE_VERBS.isdisjoint(
        [governor, *tokens.lemmas[max(span.first - _GAZE_WINDOW, 0) : span.first]]
    )


def is_speech_tag(tokens: TokenTable, span: NameSpan, layout: QuotationLayout) -> bool:
    """Return whether a verb of speaking and `span`, in either order, directly follow a quotation."""
    is_inverted = tokens.get_value(tokens.lemmas, span.first - 1) in SPEECH_VERBS
    previous = span.first - 1 - is_inverted
    if previous < 0 or layout.quotation_indices[previous] == NARRATION:
        return False
    has_verb = is_inverted or tokens.get_value(tokens.lemmas, span.stop) in SPEECH_VERBS
    return has_verb and layout.quotation_indices[span.first] == NARRATION
