"""Rules of English syntax for pleonastic *it*, which refers to nothing.

The names of the patterns appear in the saved features of resolvers, and must not change.
"""

from compsem.syntax.document import Sentence, Word

RAISING_VERBS = frozenset(["seem", "appear", "happen", "turn", "follow", "transpire", "occur"])
MAX_DEPENDENT_DISTANCE = 40  # words between a head and the dependents that are examined
MAX_VERB_CHAIN_LENGTH = 4

_WEATHER_VERBS = frozenset(["rain", "snow", "hail", "sleet", "drizzle", "pour", "thunder"])
_WEATHER_ADJECTIVES = frozenset(["sunny", "rainy", "windy", "cloudy", "foggy", "snowy", "stormy", "humid", "chilly"])
_TIME_NOUNS = frozenset([
    "dawn", "dusk", "noon", "midnight", "morning", "afternoon", "evening", "night", "o'clock", "summer", "winter",
    "time",
])  # fmt: skip
_EXPERIENCER_VERBS = frozenset([
    "bother", "surprise", "worry", "annoy", "amaze", "please", "upset", "shock", "sadden", "disturb", "concern",
    "frighten", "anger",
])  # fmt: skip
_SMALL_CLAUSE_VERBS = frozenset(["make", "find", "think", "consider", "deem", "keep"])
_LINKING_VERBS = RAISING_VERBS | {"look", "sound", "feel", "be"}
_COST_VERBS = frozenset(["take", "cost", "help", "hurt", "pay"])
_COMPLEMENT_RELATIONS = ("ccomp", "csubj", "csubj:pass", "xcomp")
# In these constructions *it* refers about as often as not.
_AMBIGUOUS_PATTERNS = ("time", "like", "noun clause", "cleft", "idiom", "object")


def is_pleonastic(sentence: Sentence, index: int) -> bool:
    """Return whether the word at `index` in `sentence` is *it* in a construction where it rarely refers."""
    return find_pleonastic_pattern(sentence, index) not in ("", *_AMBIGUOUS_PATTERNS)


def find_pleonastic_pattern(sentence: Sentence, index: int) -> str:
    """Return the construction in which the word at `index` in `sentence` may be a pleonastic *it*, or `""`."""
    pronoun = sentence[index]
    if pronoun.text.lower() != "it" or pronoun.head is None:
        return ""
    if pronoun.relation.startswith("expl"):
        return "marked"
    next_words = _get_next_words(sentence, index)
    if index and sentence[index - 1].lemma in _SMALL_CLAUSE_VERBS and {"to", "that", "for"} & set(next_words[1:]):
        return "object" if sentence[index + 1].pos in ("ADJ", "ADV") else ""
    if not pronoun.relation.startswith("nsubj"):
        return ""
    if next_words[:2] in (["comes", "to"], ["came", "to"]) and index and sentence[index - 1].text.lower() == "when":
        return "idiom"
    # In "it seems to be raining" and "it began to snow" the last verb decides.
    head = pronoun.head
    for _ in range(MAX_VERB_CHAIN_LENGTH):
        if sentence[head].pos not in ("VERB", "AUX"):
            return _match_weather_or_time(sentence[head]) or _match_extraposition(sentence, head)
        if pattern := _match_weather_or_time(sentence[head]) or _match_verb(sentence, index, head):
            return pattern
        dependents = _find_right_dependents(sentence, head)
        open_complements = [position for position, word in dependents.items() if word.relation == "xcomp"]
        if not open_complements:
            is_bare = all(word.relation == "punct" for word in dependents.values())
            return "raising" if sentence[head].lemma.lower() in ("seem", "appear") and is_bare else ""
        head = open_complements[0]
    return ""


def _get_next_words(sentence: Sentence, index: int) -> list[str]:
    return [word.text.lower() for word in sentence.words[index + 1 : index + 7]]


def _find_dependents(sentence: Sentence, head: int) -> dict[int, Word]:
    window = range(max(head - MAX_DEPENDENT_DISTANCE, 0), min(head + MAX_DEPENDENT_DISTANCE, len(sentence)))
    return {index: sentence[index] for index in window if sentence[index].head == head}


def _find_right_dependents(sentence: Sentence, head: int) -> dict[int, Word]:
    return {index: word for index, word in _find_dependents(sentence, head).items() if index > head}


def _match_weather_or_time(predicate: Word) -> str:
    lemma = predicate.lemma.lower()
    if lemma in (_WEATHER_VERBS if predicate.pos == "VERB" else _WEATHER_ADJECTIVES):
        return "weather"
    return "time" if lemma in _TIME_NOUNS and predicate.pos != "VERB" else ""


def _match_verb(sentence: Sentence, pronoun_index: int, verb: int) -> str:
    lemma = sentence[verb].lemma.lower()
    dependents = _find_right_dependents(sentence, verb).values()
    relations = {word.relation for word in dependents}
    complements = [word for word in dependents if word.relation in _COMPLEMENT_RELATIONS]
    next_words = _get_next_words(sentence, pronoun_index)
    if len(complements) > 1 and complements[0].pos == "ADJ":
        return "adjective clause"
    if lemma in RAISING_VERBS and relations & {"ccomp", "csubj"}:
        return "raising"
    if lemma in _LINKING_VERBS and relations & {"ccomp", "advcl"}:
        return "like"
    if lemma in ("mean", "take") and sentence[pronoun_index - 1].text == "what" and next_words[1:2] == ["to"]:
        return "cost"
    if "ccomp" in relations and (sentence[pronoun_index].relation == "nsubj:pass" or lemma == "matter"):
        return "passive"
    if lemma in _EXPERIENCER_VERBS and {"that", "to"} & set(next_words[2:]):
        return "experiencer"
    if lemma in _COST_VERBS and any(word.text == "to" for word in sentence.words[verb : verb + 10]):
        return "cost"
    return ""


def _match_extraposition(sentence: Sentence, predicate: int) -> str:
    """Classify the clause after a predicate such as "obvious" or "a pity", if *it* stands for that clause."""
    is_nominal = sentence[predicate].pos in ("NOUN", "PROPN", "PRON")
    cleft_pattern = "" if sentence[predicate].pos == "NOUN" else "cleft"
    for index, clause_head in _find_right_dependents(sentence, predicate).items():
        if not clause_head.relation.startswith(("ccomp", "csubj", "xcomp", "advcl", "acl")):
            continue
        dependents = _find_dependents(sentence, index).values()
        markers = {word.text.lower() for word in dependents if word.relation == "mark" or word.tag.startswith("W")}
        is_relative = clause_head.relation == "acl:relcl"
        is_complement = clause_head.relation in _COMPLEMENT_RELATIONS and not is_nominal
        if is_complement or markers & {"to", "for", "whether", "that"}:
            if is_relative and "to" not in markers:
                return cleft_pattern
            return f"{'noun' if is_nominal else 'adjective'} {'infinitive' if 'to' in markers else 'clause'}"
        if is_relative and cleft_pattern:
            return cleft_pattern
    return ""
