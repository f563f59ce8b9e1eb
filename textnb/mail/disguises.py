"""Undo the disguised letters that a person still reads at a glance: "frее" in part Cyrillic, "fr33" and "c@$h".

Each is undone only in a text that has several such words, as any text may have an "mp3s" or an "iPhoneы".
"""

import re
import string
from collections.abc import Callable

FEWEST_WORDS = 3
LETTERS_PER_DISGUISE = 150  # at most

_LOOK_ALIKES = {
    "аеорсухіјѕԁһԛԝӏкмтвнпгиь": "aeopcyxijsdhqwlkmtbhnrub",  # Cyrillic
    "АВЕКМНОРСТХУІЈЅԚԜЬ": "ABEKMHOPCTXYIJSQWb",
    "αβεηικνορτυχγωϲϳδ": "abenikvoptuxywcjd",  # Greek
    "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧϹ": "ABEZHIKMNOPTYXC",
    "օսոհցզ": "ounhgq",  # Armenian
}
_LETTERS = str.maketrans("".join(_LOOK_ALIKES), "".join(_LOOK_ALIKES.values()))
_ALIKE = "".join(_LOOK_ALIKES)
_DIGITS = str.maketrans("013457@$!", "oieastasi")

# A search that starts with the rare character, and only then looks behind it, is many times faster.
_MIXED_SCRIPTS = re.compile(rf"[{_ALIKE}](?:(?<=[A-Za-z].)|(?=[A-Za-z]))")
_LATIN_LOOKING_WORD = re.compile(rf"\b[A-Za-z{_ALIKE}]++\b")
_WORD_WITH_DIGITS = re.compile(
    r"(?<![\w/=+@$!])(?=[A-Za-z]*+(?:[\d@$]|!\w))(?=[\d@$]{0,20}+[A-Za-z])"  # It has a digit or a symbol, and a letter.
    r"(?:[A-Za-z013457@$]|!(?=\w)){2,20}+(?![\w/=+@]|\.\w)"  # It is not part of an address.
)
# The tokenizer keeps these signs, so they would stand in the way of rejoining the word.
_KEPT_SIGNS = re.compile("[_?%£¥©®€\u2190-\u2bff\U0001f000-\U0001faff](?<=[A-Za-z].)\ufe0f?(?=[A-Za-z])")
_REPAIRS: dict[re.Pattern[str], Callable[[re.Match[str]], str]] = {
    _KEPT_SIGNS: lambda _: " ",
    _WORD_WITH_DIGITS: lambda word: word[0].translate(_DIGITS),
}
_ENCLOSED = re.compile("[\U0001f150-\U0001f169\U0001f170-\U0001f189]")  # A to Z, in black circles and squares
_RIGHT_TO_LEFT = re.compile("\u202e([^\u202c\n]*)\u202c?")  # Unicode's override, which shows any letters backwards

# A text's outline has "a" for a letter, "0" for what may be a disguise, and a space for what ends a word.
_KINDS = {"a": string.ascii_letters, "0": "013457@$!_?%", " ": string.whitespace + ",:)"}
_OUTLINE = bytes(ord(next((kind for kind in _KINDS if chr(byte) in _KINDS[kind]), "x")) for byte in range(256))
_INSIDE_WORD = re.compile(b"0(?<=a0)0{0,3}+a[a0]{0,12}+x? ")


def undisguised(text: str) -> str:
    if not text.isascii() and len(text.encode("latin-1", "ignore")) < len(text):  # Western text is spared the searches.
        text = _in_latin_letters(text)
    outline = text.encode("ascii", "replace").translate(_OUTLINE) + b" "
    suspects = len(_INSIDE_WORD.findall(outline))
    if suspects < FEWEST_WORDS:
        return text
    fewest = max(FEWEST_WORDS, outline.count(b"a") / LETTERS_PER_DISGUISE)
    for pattern, repair in _REPAIRS.items() if suspects >= fewest else ():
        repaired, count = pattern.subn(repair, text)
        text = repaired if count >= fewest else text
    return text


def _in_latin_letters(text: str) -> str:
    text = _RIGHT_TO_LEFT.sub(lambda run: run[1][::-1], text)
    text = _ENCLOSED.sub(lambda letter: string.ascii_lowercase[(ord(letter[0]) - 0x1F150) % 32], text)
    if len(_MIXED_SCRIPTS.findall(text)) >= FEWEST_WORDS:
        return _LATIN_LOOKING_WORD.sub(lambda word: word[0].translate(_LETTERS), text)
    return text
