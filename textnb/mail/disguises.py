"""Undo the disguises that a person still reads at a glance: "frее" with Cyrillic letters, "fr33", "frëë",
"fr-ee" and "f.r.e.e".

Each is undone only in a text that has several such words, as any text may have an "mp3s" or a "U.S.S.R.".
"""

import re
import string

FEWEST_WORDS = 3
FEWEST_ACCENTS = 10
FEWEST_SIGNS = 8
SIGN_SPACING = 20  # A sign is a disguise if it is inside a word at least every so many characters.
DIGIT_SPACING = 200  # Digits are a disguise if a word has one inside at least every so many characters.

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
_DIGITS = str.maketrans("013457", "oieast")
_ACCENTED = "àáâãäåèéêëìíîïòóôõöøùúûü"
_ACCENTS = str.maketrans(_ACCENTED, "aaaaaaeeeeiiiioooooouuuu")
_SPACERS = " .-_*|/~+^'"

# The search starts with the rare letter and only then looks behind it, which is many times faster.
_MIXED_SCRIPTS = re.compile(rf"{_ALIKE}(?:(?<=[A-Za-z].)|(?=[A-Za-z]))")
_ODD_LETTER = re.compile(f"[{_ACCENTED}{_ALIKE[1:-1]}]")
_LATIN_LOOKING_WORD = re.compile(rf"\b[A-Za-z{_ALIKE[1:-1]}]++\b")
_WORD_WITH_DIGITS = re.compile(r"(?<![\w/=+@])(?=\d{0,20}+[A-Za-z])(?=[A-Za-z]*+\d)[A-Za-z013457]{2,20}+(?![\w/=+@])")
_SPACED_WORD = re.compile(rf"(?<![^\W_])[A-Za-z]([{re.escape(_SPACERS)}])(?:[A-Za-z]\1){{2,}}[A-Za-z](?![^\W_])")
# Letters become "a", the digits that pass for vowels "0" and spacers ".". Searching that is quicker.
_OUTLINE = bytes.maketrans(f"{string.ascii_letters}134{_SPACERS}".encode(), b"a" * 52 + b"000" + b"." * len(_SPACERS))
_DIGIT_IN_WORD = re.compile(rb"0(?<=a0)a")
_THREE_LONE_LETTERS = re.compile(rb"\.a\.a\.a")


def undisguised(text: str) -> str:
    if not text.isascii():
        text = _in_plain_letters(text)
    outline = text.encode(errors="replace").translate(_OUTLINE)
    if len(_THREE_LONE_LETTERS.findall(outline)) >= FEWEST_WORDS:
        text = _SPACED_WORD.sub(lambda word: word[0][::2], text)
    if len(_DIGIT_IN_WORD.findall(outline)) >= max(FEWEST_WORDS, len(text) / DIGIT_SPACING):
        text = _WORD_WITH_DIGITS.sub(lambda word: word[0].translate(_DIGITS), text)
    return _rejoined(text, max(FEWEST_SIGNS, len(text) / SIGN_SPACING))


def _rejoined(text: str, fewest: float) -> str:
    """Remove a sign that splits most of the words."""
    for sign in _SPACERS.strip():
        if sign in text and text.count(sign) >= fewest:
            joined, splits = re.subn(rf"{re.escape(sign)}(?<=[A-Za-z].)(?=[a-zA-Z])", "", text)
            text = joined if splits >= fewest else text
    return text


def _in_plain_letters(text: str) -> str:
    odd = _ODD_LETTER.findall(text)
    if len(odd) >= FEWEST_WORDS and len(_MIXED_SCRIPTS.findall(text)) >= FEWEST_WORDS:
        text = _LATIN_LOOKING_WORD.sub(lambda word: word[0].translate(_LETTERS), text)
    excess = sum(map(_ACCENTED.__contains__, odd)) - FEWEST_ACCENTS
    # No language has accents on most of its vowels.
    return text.translate(_ACCENTS) if excess > 0 and excess > sum(map(text.count, "aeiou")) else text
