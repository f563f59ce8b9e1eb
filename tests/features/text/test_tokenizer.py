import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

import textnb
from textnb import TextNBError, Tokenizer
from textnb.features.text.bag_of_words import BagOfWords
from textnb.features.text.folding import STANDARD
from textnb.features.text.tokenizer import WORDS, Analyzer
from textnb.util.utf8 import Encoded

WORD = r"[\p{L}\p{N}\p{M}_]"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー\p{Line_Break=Complex_Context}]"
LONE = rf"[!?%\p{{Sc}}\p{{Extended_Pictographic}}\p{{Emoji_Presentation}}[{UNSPACED}&&{WORD}]]"
TOKEN = regex.compile(rf"(?V1){LONE}|[{WORD}--{LONE}]+")


def as_first_released(text):
    text = unicodedata.normalize("NFKC", text).casefold()
    return unicodedata.normalize("NFKC", regex.sub(r"(?V1)[\p{DI}--\u200b]", "", text))


def oracle(text, fold=STANDARD):
    return [token.encode()[:64].decode(errors="ignore") for token in TOKEN.findall(fold(text))]


def first_release_tokens(documents):
    terms = Analyzer().terms(documents)
    spelled = names(terms)
    return [spelled[start:end] for start, end in pairwise(terms.bounds)]


AWKWARD = (
    "aZ9_ !$\0\nßİΣςéeǰ\u0301\u0323\u0345\xad\u200b\u200d\ufe0fｆ，！ｶﾞﬁ½™ㅋㅠ가\u1100\u1161\u11a8हिन्दีไ免🎉🇩€\ud83d"
    "ıάёʼ´œاأ\u0640\u064e\u0654\u05b8٣\u0336"
)
texts = st.lists(st.text(st.one_of(st.sampled_from(AWKWARD), st.characters()), max_size=40), max_size=5)


@settings(max_examples=400)
@given(texts)
def test_tokens_are_those_of_a_plain_regular_expression(documents):
    assert Tokenizer().transform(documents) == list(map(oracle, documents))
    assert first_release_tokens(documents) == [oracle(text, as_first_released) for text in documents]


def test_every_character_with_a_case_or_a_decomposition_agrees_with_the_oracle():
    characters = [
        c for c in map(chr, range(0x20000)) if c < "\x80" or unicodedata.decomposition(c) or c.casefold() != c
    ]
    documents = [f"a{character}b" for character in characters]

    assert Tokenizer().transform(documents) == list(map(oracle, documents))
    assert first_release_tokens(documents) == [oracle(text, as_first_released) for text in documents]


@given(st.lists(st.text("aé免𐐀 ", min_size=20, max_size=90), max_size=3))
def test_equal_tokens_and_only_those_have_equal_keys(documents):
    keys = WORDS.terms(documents).keys.tolist()
    tokens = [token for document in documents for token in oracle(document)]

    assert len(set(keys)) == len(set(tokens)) == len(set(zip(keys, tokens, strict=True)))


@given(texts, st.integers(2, 4))
def test_ngrams_are_runs_of_words_within_a_document(documents, longest):
    def ngrams(words):
        return [
            " ".join(words[end - n : end]) for end in range(1, len(words) + 1) for n in range(1, min(longest, end) + 1)
        ]

    assert Tokenizer(ngrams=longest).transform(documents) == [ngrams(oracle(document)) for document in documents]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("R £5 🎉", ["r", "£", "5", "🎉"]),
        ("免费iPhone", ["免", "费", "iphone"]),
        ("ＦＲＥＥ Straße!!", ["free", "strasse", "!", "!"]),
        ("vi\xadag\u200dra cafe\u0301", ["viagra", "café"]),
        ("x" * 1000, ["x" * 64]),
        ("a" + "é" * 100, ["a" + "é" * 31]),
    ],
)
def test_examples(text, tokens):
    assert Tokenizer()(text) == tokens


@pytest.mark.parametrize(
    "spellings",
    [
        "iyi İYİ İyi I\u0307YI\u0307",
        "sıkıcı SIKICI Sıkıcı",
        "free fr\u200bee fr\xadee f\u2060ree \ufefffree ｆｒｅｅ 𝐟𝐫𝐞𝐞 f\u0332r\u0332e\u0332e\u0332 Free™",
        "café cafe\u0301 CAFÉ cafe\u200b\u0301",
        "office oﬃce",
        "cœur coeur CŒUR",
        "straße STRASSE STRAẞE",
        "καλός ΚΑΛΟΣ καλόσ",
        "ещё еще ЕЩЁ ещё\u0301",
        "știință ştiinţă ȘTIINȚĂ",
        "جميل جمـــيل جَمِيل جمیل",
        "أحمد احمد ا\u0654حمد",
        "שלום שָׁלוֹם",
        "don't don’t donʼt don´t don`t don＇t",
        "2024 ٢٠٢٤ ۲۰۲۴ २०२४ ２０２４",
        "ガス ｶﾞｽ",
    ],
)
def test_spellings_that_a_reader_takes_as_one_word_are_one_word(spellings):
    plain, *others = Tokenizer().transform(spellings.split(" "))

    assert others == [plain] * len(others)


@pytest.mark.parametrize("words", ["ma má mà mạ", "año ano", "schon schön", "мой мои", "कल काल", "か が"])
def test_marks_that_tell_words_apart_are_kept(words):
    assert len(set(Tokenizer()(words))) == len(words.split())


@pytest.mark.parametrize("method", ["auto", "multinomial", "logistic"])
def test_a_saved_model_reads_turkish_capitals(method, tmp_path):
    texts = [f"{word} {thing}" for word in ("iyi", "sıkıcı") for thing in ("bir film", "hikaye", "oyuncular")]
    textnb.train(texts, ["pos"] * 3 + ["neg"] * 3, method=method).save(tmp_path / "m.tnb")

    model = textnb.load(tmp_path / "m.tnb")
    assert model.predict(["İYİ", "SIKICI"]) == ["pos", "neg"]
    assert {share.term for share in model.explain("Sıkıcı İYİ").evidence} == {"sıkıcı", "iyi"}


def test_stop_words_are_folded_and_dropped_before_ngrams():
    assert Tokenizer(ngrams=2, stop_words=["THE"])("Pass the bill") == ["pass", "bill", "pass bill"]


def test_a_custom_pattern_sees_normalized_text():
    assert Tokenizer(token_pattern=r"#(\p{L}+)").transform(["#Café, not this", "", "#ＡＢ"]) == [["café"], [], ["ab"]]


@pytest.mark.parametrize("pattern", ["(", "(a)(b)"])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(TextNBError, match="token pattern"):
        Tokenizer(token_pattern=pattern)("a")


def names(terms):
    return terms.names(np.arange(len(terms.keys)))


def test_pairs_stop_at_the_limit_but_characters_go_on():
    terms = Analyzer(ngrams=2, ngram_words=2, character_ngrams=3).terms(["a b c 免费领"])

    assert names(terms) == ["a", "b", "a b", "c", "免", "费", "免 费", "领", "费 领", "免 费 领"]


def test_a_field_tags_its_words():
    terms = Analyzer(ngrams=2).terms(["x", ""], {"from": ["x y", "z"]})

    assert names(terms) == ["x", "from:x", "from:y", "from:z"]
    assert terms.sizes.tolist() == [3, 1]
    assert terms.fields_of(np.arange(4)).tolist() == [0, 1, 1, 1]
    assert len(set(terms.keys.tolist())) == 4


@given(texts)
def test_texts_that_are_already_encoded_have_the_same_terms_and_are_left_as_they_were(documents):
    encoded = Encoded([document.encode(errors="surrogatepass") for document in documents])

    terms = Analyzer(ngrams=2).terms(encoded)

    assert terms.keys.tolist() == Analyzer(ngrams=2).terms(documents).keys.tolist()
    assert (list(encoded), list(encoded[1:])) == (documents, documents[1:])


@given(st.lists(st.lists(st.sampled_from(["a", "b", "c", "免"]), max_size=9), min_size=1, max_size=4))
def test_edge_terms_are_equal_just_when_their_words_and_places_are(documents):
    def edges(words):
        found = [("start", *words[:n]) for n in (1, 2) if n <= len(words)]
        found += [("end", *words[-n:]) for n in (1, 2) if n <= len(words)]
        found += [("early", word) for word in words[1:6]]
        return found + [("gap", *pair) for gap in (2, 3) for pair in zip(words[:6], words[gap:6], strict=False)]

    analyzer = Analyzer(ngrams=2, character_ngrams=4, opening_words=6)
    texts = list(map(" ".join, documents))

    terms = analyzer.terms(texts)

    is_edge = ~analyzer.has_name(terms.keys)
    expected = [edge for words in documents for edge in edges(words)]
    assert sorted(Counter(terms.keys[is_edge].tolist()).values()) == sorted(Counter(expected).values())
    assert sorted(terms.names(is_edge.nonzero()[0])) == sorted(edge[-1] for edge in expected)
    assert terms.names((~is_edge).nonzero()[0]) == names(Analyzer(ngrams=2, character_ngrams=4).terms(texts))


@given(st.lists(st.text("ab免 ", max_size=20), min_size=1, max_size=4))
def test_a_vocabulary_spells_the_named_terms_beside_edge_terms(texts):
    analyzer = Analyzer(ngrams=3, opening_words=6)
    terms = analyzer.terms(texts)
    named = analyzer.has_name(terms.keys).nonzero()[0]

    vocabulary = BagOfWords.learn(analyzer, texts)[0].vocabulary

    assert vocabulary.spell(terms.keys[named]) == terms.names(named)
    assert vocabulary.enough_for(terms.keys[named[-1:]]).spell(terms.keys[named[-1:]]) == terms.names(named[-1:])
