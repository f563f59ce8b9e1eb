"""Letters that always count as plain Latin ones in mail, because spam uses them to disguise its words."""

import re
import string
import unicodedata
from collections.abc import Iterator

from msgspec.structs import replace

from textnb.features.text.folding import STANDARD, Folding

# Each has a look-alike for the letters from a to z, or a space. Greek and Cyrillic are too much used for this.
_ALPHABETS = (
    "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡ ʏᴢ",  # small capitals
    "ɑ     ɡ ɩ                 ",  # phonetic
    "ᎪᏴᏟᎠᎬ ᏀᎻᎥᎫᏦᏞᎷ  Ꮲ ᏒᏚᎢ ᏙᎳ ᎩᏃ",  # Cherokee
    "ꓮꓐꓚꓓꓰꓝꓖꓧꓲꓙꓗꓡꓟꓠꓳꓑ ꓣꓢꓔꓴꓦꓪꓫꓬꓜ",  # Lisu
)
_ACCENTED = re.compile("LATIN SMALL LETTER ([A-Z]) WITH")


def mail_folding() -> Folding:
    return replace(STANDARD, letters=(*STANDARD.letters, *_look_alikes(), *_accented()))


def _look_alikes() -> Iterator[tuple[str, str]]:
    for alphabet in _ALPHABETS:
        yield from (pair for pair in zip(alphabet, string.ascii_lowercase, strict=True) if pair[0] != " ")


def _accented() -> Iterator[tuple[str, str]]:
    for letter in map(chr, [*range(0xE0, 0x250), *range(0x1E00, 0x1F00)]):
        if name := _ACCENTED.match(unicodedata.name(letter)):
            yield letter, name[1].lower()
