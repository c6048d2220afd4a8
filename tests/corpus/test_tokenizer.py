import pickle
from collections import Counter

import compsem as cs
import pytest
from compsem.corpus.languages import LANGUAGE_CODES
from hypothesis import given, settings
from hypothesis import strategies as st
from support import reference

FRAGMENTS = [
    *"abZ019_'.,;:\" \t\n-!(",
    *"éÉñßΣσςжЖﬁ２’—\xa0\u202f\xad\u0301\u200c。字かمرक",
    "कि",  # the reference does not cover a vowel sign without its consonant
    "word",
    "Internationalisation",
]
CURRENT_FRAGMENTS = [
    *"abZ019_'.,;:\" \t\n--!(/",
    *"éÉİßΣжЖﬁ２’—\xa0\xad²³½",
    *["Internationalisation", "🌾", "👍🏽", "&amp;!", "&eacute;", "&#39;", " #tag", " #a#b", " @Name", "C# "],
    *[" https://example.org/a-b?c=1&d=2 ", " www.my-site.com ", " example.org/a ", " first.last@mail.example.org "],
]


@settings(max_examples=2000)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=150).map("".join))
def test_tokenize_with_version_1_rules_matches_reference(text):
    assert cs.tokenize(text, token_rules=1) == reference.tokenize_version_1(text)


@settings(max_examples=500)
@given(st.lists(st.sampled_from(CURRENT_FRAGMENTS), max_size=80).map("".join), st.sampled_from(["split", "keep"]))
def test_tokenize_matches_reference(text, hyphens):
    assert cs.tokenize(text, hyphens=hyphens) == reference.tokenize(text, hyphens)


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"]))), st.sampled_from(["words", "whitespace"]))
def test_corpus_matches_tokenize(texts, split):
    assert list(cs.Corpus.from_texts(texts, split=split)) == [cs.tokenize(text, split=split) for text in texts]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t panic", ["don't", "panic"]),
        ("don´t 'quoted' ‘too’", ["don't", "quoted", "too"]),
        ("U.S. e-mail 3.14 1,000.", ["u.s", "e", "mail", "3.14", "1,000"]),
        ("_stressed_ new_york ___", ["stressed", "new_york"]),
        ("ΟΔΟΣ οδος", ["οδος", "οδος"]),
        ("\u200eleft\u200f Brand™", ["left", "brand"]),
        ('צה"ל', ['צה"ל']),
        ("😀 … !!!", ["😀"]),
    ],
)
def test_tokenize_splits_examples(text, words):
    assert cs.tokenize(text) == words


def test_tokenize_applies_options():
    assert cs.tokenize("The Fox, too", lowercase=False) == ["The", "Fox", "too"]
    assert cs.tokenize("The Fox,\xa0too", split="whitespace") == ["the", "fox,", "too"]
    assert cs.tokenize("The fox", stop_words=["THE"]) == ["fox"]
    with pytest.raises(cs.UsageError, match="list of words"):
        cs.tokenize("text", stop_words="the")
    with pytest.raises(cs.DataError, match="surrogate"):
        cs.tokenize("a \ud800")


def test_tokenize_unifies_composed_and_decomposed_words(cases):
    vocab = cs.Corpus(cases / "text_nfd.txt").vocabulary(1)
    assert {word: vocab.frequency(word) for word in vocab} == {"café": 3, "naïve": 2, "piñata": 2, "cafe": 1}
    assert vocab.index("cafe\u0301") == vocab.index("CAFÉ") == 0


def test_tokenize_normalizes_typography(cases):
    words = Counter(word for line in cs.Corpus(cases / "text_typography.txt") for word in line)
    twice = dict.fromkeys(["we", "don't", "barley", "the", "harvest", "field"], 2)
    assert words == {"ten": 3, "sacks": 3, "sell": 1, "and": 1, "buy": 1, **twice}
    stopped = cs.Corpus(cases / "text_typography.txt", stop_words=["don’t"])
    assert stopped.vocabulary(1).frequencies.sum() == sum(map(len, stopped)) == 19


def test_tokenize_handles_non_latin_scripts(cases):
    hindi, arabic, persian, japanese = cs.Corpus(cases / "text_scripts.txt")
    assert hindi == ["किसान", "खेत", "में", "काम", "करता", "है"]
    assert len(arabic) == 5
    assert "\u064e" in arabic[0]
    assert "،" not in arabic[2]
    assert len(persian) == 3
    assert "\u200c" in persian[2]
    assert len("".join(japanese)) == 10
    assert "。" not in "".join(japanese)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("text_social_media", {}, ["great", "#harvest", "@miller", "🌾", "harvest", "rest"]),
        ("text_superscripts", {}, ["the", "treaty", "covered", "10", "farms", "and", "the", "treaty", "held"]),
        ("text_dotted_capital_i", {}, ["ince", "ip", "ince", "iş"]),
        ("stop_words_several_tokens", {"stop_words": ["well-known"]}, ["a", "mill"]),
        (
            "text_french_elision",
            {"language": "fr"},
            ["l", "orage", "couvre", "l", "étang", "un", "orage", "d", "été", "qu", "on", "attendait"],
        ),
    ],
)
def test_corpus_tokenizes_reported_cases(cases, name, options, words):
    assert list(cs.Corpus(cases / "reported" / f"{name}.txt", **options)) == [words]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("这家酒店的服务态度很好", {"酒店", "服务", "态度"}),
        ("東京でコンピューターを勉強しています。", {"東京", "コンピューター", "勉強"}),
        ("ผมทำงานที่ประเทศไทย", {"ทำงาน", "ประเทศไทย"}),
        ("我用iPhone拍照片", {"我", "iphone"}),
    ],
)
def test_tokenize_segments_unspaced_scripts(text, words):
    tokens = cs.tokenize(text)
    assert words <= set(tokens)
    assert "".join(tokens) == text.lower().removesuffix("。")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#Apple @Apple apple", ["#apple", "@apple", "apple"]),
        ("C# is #1, #one#two", ["c", "is", "1", "#one", "#two"]),
        (
            "@miller's @jay.bsky.social @ann@mastodon.social.",
            ["@miller", "s", "@jay.bsky.social", "@ann@mastodon.social"],
        ),
        ("＃東京 @millerさん #话题#今天", ["#東京", "@miller", "さん", "#话题", "今天"]),
        ("ok👍🏽👍 ❤️❤ 👩‍🌾 🇫🇷🇩🇪 © ▪", ["ok", "👍🏽", "👍", "❤", "❤", "👩‍🌾", "🇫🇷", "🇩🇪"]),
        ("see (https://de.wikipedia.org/wiki/Köln_(Stadt)) now", ["see", "now"]),
        ("WWW.my-site.org, pic.twitter.com/Ab1 wowhttps://t.co/x", ["wow"]),
        ("见https://example.org/p然后 https://zh.wikipedia.org/wiki/北京。", ["见", "然后"]),
        ("mail <jörg.o'neil+x@uni-köln.de>, please", ["mail", "please"]),
        ("and/or node.js/react Amazon.com awww.so", ["and", "or", "node.js", "react", "amazon.com", "awww.so"]),
        ("don&#39;t caf&eacute;&nbsp;&amp;quot;a&amp;b R&D;", ["don't", "café", "a", "b", "r", "d"]),
        ("http:&#x2F;&#x2F;example.org&#x2F;a", []),
        ("1½ cups, ½cup, law¹²ᵃ treaty① CO₂", ["1", "1⁄2", "cups", "1⁄2", "cup", "law", "treaty", "co2"]),
        ("İSTANBUL I\u0307zmir i\u0307nce", ["istanbul", "izmir", "ince"]),
    ],
)
def test_tokenize_handles_web_text_and_typography(text, words):
    assert cs.tokenize(text) == words


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("In 1990 the 3rd paid 1,000.50 or ½", {"numbers": "drop"}, ["in", "the", "3rd", "paid", "or"]),
        ("In 1990 and 2000", {"numbers": "mask"}, ["in", "0", "and", "0"]),
        ("Article 5, article 6", {"numbers": "drop", "phrases": ["article 5"]}, ["article_5", "article"]),
        (
            "well\u2011known COVID-19 a--b pre- and",
            {"hyphens": "keep"},
            ["well-known", "covid-19", "a", "b", "pre", "and"],
        ),
        ("Aujourd’hui jusqu'à l’île", {"language": "fr-CA"}, ["aujourd'hui", "jusqu", "à", "l", "île"]),
        ("Dell'arte di O'Brien", {"language": "italian"}, ["dell", "arte", "di", "o'brien"]),
        ("IRMAK irmak İnce", {"language": "tr"}, ["ırmak", "irmak", "ince"]),
        ("The mill of THE town", {"stop_words": "english", "lowercase": False}, ["mill", "town"]),
        ("C'est l'orage", {"stop_words": "fr", "language": "fr"}, ["orage"]),
        ("Well known, well run", {"stop_words": ["well-known"]}, ["well", "run"]),
        ("10² İz", {"split": "whitespace"}, ["10²", "iz"]),
    ],
)
def test_tokenizer_options_apply_to_texts_corpora_and_vectorizers(text, options, words):
    assert cs.tokenize(text, **options) == words
    assert list(cs.Corpus.from_texts([text], **options)) == [words]
    if "split" not in options:
        assert set(cs.Vectorizer(**options).fit([text]).get_feature_names_out()) == set(words)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"numbers": "remove"}, "numbers must be one of"),
        ({"hyphens": True}, "hyphens must be one of"),
        ({"language": "xx"}, "language must be one of"),
        ({"phrases": "human rights"}, "phrases must be a list"),
        ({"phrases": ["?!"]}, "has no word"),
        ({"phrases": ["a " * 101]}, "at most 100"),
        ({"token_rules": 1, "language": "fr"}, "token_rules=1"),
    ],
)
def test_tokenize_rejects_invalid_options(options, message):
    with pytest.raises(cs.UsageError, match=message):
        cs.tokenize("text", **options)


def test_get_stop_words_has_a_list_for_each_language():
    assert [name for name in LANGUAGE_CODES if not cs.Tokenizer(stop_words=name).stop_words] == []


def test_summary_counts_dropped_links(tmp_path):
    path = tmp_path / "posts.txt"
    path.write_text("a https://example.org b\n\nhttps://example.org\n\nb ann@example.org a\n\n🌾\n", encoding="utf-8")
    corpus = cs.Corpus(path, documents="paragraph")
    summary = cs.count(corpus, min_count=1).summary
    assert summary.urls == 2
    assert summary.emails == 1
    assert summary.tokens == 5
    assert summary.documents == len(list(corpus.texts())) == 4


@pytest.mark.parametrize(
    "options",
    [{"numbers": "drop"}, {"hyphens": "keep"}, {"language": "fr"}, {"phrases": ["a b"]}, {"token_rules": 1}],
    ids=str,
)
def test_merge_rejects_other_tokenizer_settings(options):
    addends = [cs.count(cs.Corpus.from_texts(["a b c"], **settings), min_count=1) for settings in ({}, options)]
    with pytest.raises(cs.DataError, match=f"differ in their settings: {next(iter(options))} is"):
        cs.merge(addends)


def test_tokenizer_survives_saving_and_pickling(tmp_path):
    corpus = cs.Corpus.from_texts(
        ["L'état de droit, 1789, état-major"],
        phrases=["état de droit"],
        stop_words=["de la"],
        numbers="drop",
        hyphens="keep",
        language="fr",
    )
    cs.count(corpus, min_count=1).save(tmp_path / "saved.counts")
    assert cs.load(tmp_path / "saved.counts").rows.tokenizer == corpus.tokenizer
    assert list(pickle.loads(pickle.dumps(corpus))) == [["l", "état_de_droit", "état-major"]]


@pytest.mark.parametrize("name", ["dense.space", "sparse.space"])
def test_version_1_space_tokenizes_queries_as_before(cases, name):
    tokenizer = cs.load(cases / "version-1" / name).tokenizer
    words = ["harvest", "http", "a.org", "amp", "treaty1", "i\u0307z", "酒", "店"]
    assert tokenizer("#harvest 🌾 http://a.org &amp; treaty¹ İz 酒店") == words


def test_version_1_settings_ignore_stop_words_of_several_tokens():
    tokenizer = cs.Tokenizer.from_json({"lowercase": True, "split": "words", "stop_words": ["well known", "a"]})
    assert tokenizer("A well known mill") == ["well", "known", "mill"]


def test_tokenize_finds_hashtag_after_symbol_with_combining_mark():
    assert cs.tokenize("<\u0338#tea \u0301#cup") == ["#tea", "#cup"]


@pytest.mark.parametrize("texts", [[], ["--", "Well-known,", "https://example.org", "", "12", "这家酒店。", "&amp;"]])
def test_split_texts_matches_split_words(texts):
    tokenizer = cs.Tokenizer(phrases=["well known"], numbers="mask", stop_words=["known"])
    expected = list(map(tokenizer.split_words, texts))
    words, word_counts = tokenizer.split_texts(texts)
    assert words == [word for text_words in expected for word in text_words]
    assert word_counts == list(map(len, expected))
