"""Undo the disguises that a person still reads at a glance: "frее" with Cyrillic letters, "fr33", "frëë",
"fr-ee", "fr ee" and "f.r.e.e".

Each is undone only in a text that has several such words, as any text may have an "mp3s" or a "U.S.S.R.".
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from textnb.mail.outlines import outlines

FEWEST_WORDS = 3
FEWEST_ACCENTS = 10
LONGEST_WORD = 15  # Letters. The signs in a longer one stand for spaces.

_LOOK_ALIKES = {
    "аеорсухіјѕԁһԛԝӏкмтвнпгиь": "aeopcyxijsdhqwlkmtbhnrub",  # Cyrillic
    "АВЕКМНОРСТХУІЈЅԚԜ": "ABEKMHOPCTXYIJSQW",
    "αβεηικνορτυχγωϲϳ": "abenikvoptuxywcj",  # Greek
    "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧϹ": "ABEZHIKMNOPTYXC",
    "օսոհցզ": "ounhgq",  # Armenian
    "ɑɡɩᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ": "agiabcdefghijklmnoprstuvwyz",  # phonetic letters and small capitals
}
_LETTERS = str.maketrans("".join(_LOOK_ALIKES), "".join(_LOOK_ALIKES.values()))
_ALIKE = f"[{''.join(_LOOK_ALIKES)}]"
_DIGITS = str.maketrans("013457@$!", "oieastasi")
_ACCENTED = "àáâãäåèéêëìíîïòóôõöøùúûü"
_ACCENTS = str.maketrans(_ACCENTED, "aaaaaaeeeeiiiioooooouuuu")
_SIGN = r"(?:[^\w@\t\n\r \xa0\u0300-\u036f]|_)"  # or any unusual space; but not a loose accent

# The search starts with the rare letter and only then looks behind it, which is many times faster.
_MIXED_SCRIPTS = re.compile(rf"{_ALIKE}(?:(?<=[A-Za-z].)|(?=[A-Za-z]))")
_ODD_LETTER = re.compile(f"[{_ACCENTED}{_ALIKE[1:-1]}]")
_LATIN_LOOKING_WORD = re.compile(rf"\b[A-Za-z{_ALIKE[1:-1]}]++\b")
_WORD_WITH_DIGITS = re.compile(
    r"(?<![\w/=+@$!])(?=[A-Za-z]*+(?:[\d@$]|!\w))(?=[\d@$]{0,20}+[A-Za-z])"  # It has a digit or a symbol, and a letter.
    r"(?:[A-Za-z013457@$]|!(?=\w)){2,20}+(?![\w/=+@]|\.\w)"  # It is not part of an address.
)
_SPACED_WORD = re.compile(rf"(?<![^\W_])[A-Za-z]( |{_SIGN})(?:[A-Za-z]\1){{2,}}[A-Za-z](?![^\W_])")
_CONTRACTION = r"['’](?:[dmst]|ll|[rv]e)\b"
_SPLIT_WORD = re.compile(rf"""(?<![^\s("'])[A-Za-z]++(?:(?!{_CONTRACTION}){_SIGN}[A-Za-z]++){{1,30}}+(?![\w@])""")
_LETTER_RUN = re.compile("[A-Za-z]+")
_RIGHT_TO_LEFT = re.compile("\u202e([^\u202c\n]*)\u202c?")  # Unicode's override, which shows any letters backwards


def undisguised(texts: Sequence[str]) -> list[str]:
    texts = [text if text.isascii() else _in_plain_letters(text) for text in texts]
    counts = outlines(texts)
    fewest = np.maximum(_FEWEST, counts[0] / _SPACING)
    for kind, row in zip(*np.nonzero(counts[1:] >= fewest), strict=True):
        texts[row] = _REPAIRS[kind](texts[row], fewest[kind, row])
    return texts


def _without_spelling_out(text: str, _: float) -> str:
    return _SPACED_WORD.sub(lambda word: word[0][::2], text)


def _without_digits(text: str, fewest: float) -> str:
    restored, words = _WORD_WITH_DIGITS.subn(lambda word: word[0].translate(_DIGITS), text)
    return restored if words >= fewest else text


def _without_signs(text: str, fewest: float) -> str:
    def joined(word: re.Match[str]) -> str:
        pieces = _LETTER_RUN.findall(word[0])
        return ("" if sum(map(len, pieces)) <= LONGEST_WORD else " ").join(pieces)

    words = _SPLIT_WORD.findall(text)
    signs = len(_LETTER_RUN.findall(" ".join(words))) - len(words)
    return _SPLIT_WORD.sub(joined, text) if signs >= fewest else text


def _with_neighbours_joined(text: str, _: float) -> str:
    """Nothing shows which spaces are inside words, so add each piece joined to the next. Wrong joins match no term."""
    joined = list(map("".join, pairwise(text.split())))
    return " ".join([text, *joined[::2], *joined[1::2]])


# For each count of `outlines`: its repair, the fewest that call for it, and at least one in how many letters.
_REPAIRS = (_without_spelling_out, _without_digits, _without_signs, _with_neighbours_joined)
_FEWEST = np.array([[FEWEST_WORDS], [FEWEST_WORDS], [8], [24]])
_SPACING = np.array([[500], [150], [22], [4.5]])


def _in_plain_letters(text: str) -> str:
    text = _RIGHT_TO_LEFT.sub(lambda run: run[1][::-1], text)
    odd = _ODD_LETTER.findall(text)
    if len(odd) >= FEWEST_WORDS and len(_MIXED_SCRIPTS.findall(text)) >= FEWEST_WORDS:
        text = _LATIN_LOOKING_WORD.sub(lambda word: word[0].translate(_LETTERS), text)
    excess = sum(map(_ACCENTED.__contains__, odd)) - FEWEST_ACCENTS
    # No language has accents on most of its vowels.
    return text.translate(_ACCENTS) if excess > 0 and excess > sum(map(text.count, "aeiou")) else text
