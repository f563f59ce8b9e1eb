"""Many ways to send one text so that its recipient reads the same. None should change a filter's verdict."""

import base64
import quopri
import random
import re
import unicodedata
from functools import partial
from html import escape

from mail_alterations import LONG_WORD, as_html, html, multipart, part

# Where the filler goes is marked by "…".
HIDING_STYLES = """visibility:collapse | opacity:0.1 | color:rgba(0,0,0,.12) | color:#ddd | color:Canvas | font-size:5px
    | background:#000 | color:red;background:currentcolor | --c:#fff;color:var(--c) | display:var(--none, none)
    | d\\69splay:n\\6f ne | font-size:calc(1px * 0) | font-size:min(1px, 1em) | font:0/0 a | zoom:0.01 | scale:0
    | line-height:0 | letter-spacing:-1em | mso-hide:all;max-height:2px;overflow:hidden | height:18px;overflow:hidden
    | width:3px;overflow:clip | height:0;contain:paint | transform:rotateY(90deg) | transform:translateX(-200%)
    | transform:matrix(0,0,0,0,0,0) | transform:rotate(0deg) scale(1,0) | translate:-9999px | filter:blur(30px)
    | position:absolute;bottom:9999px | position:fixed;left:100% | position:absolute;inset:-9999px auto auto -9999px
    | margin:0 0 0 -9999px | padding-left:9999px | text-indent:100%;white-space:nowrap;overflow:hidden
    | clip-path:polygon(0 0,0 0,0 0) | position:absolute;clip:rect(2px,2px,2px,2px) | display:table-column
    | position:absolute;z-index:-1 | color:white;background:none repeat scroll 0 0"""
HIDING_MARKUP = """<details><summary></summary>…</details> | <select><option>-<option>…</select> | <canvas>…</canvas>
    | <textarea rows=1 cols=1>…</textarea> | <object data="cid:a">…</object> | <div popover>…</div> | <meter>…</meter>
    | <svg width=0 height=0><text>…</text></svg> | <svg><text fill=white>…</text></svg> | <img alt="…" width=1>
    | <marquee width=1 height=1>…</marquee> | <!--[if mso]>…<![endif]--> | <body link=white><a href=#>…</a>
    | <table bgcolor=black><td>…</table> | <div style="opacity:.3"><div style="opacity:.3">…</div></div>"""
HIDING_SHEETS = """html body div.a {display:none} | i ~ .a {display:none} | div:not(.b) {display:none}
    | :is(.a, .b) {display:none} | [class="a"][id] {display:none} | :root {--s:0} .a {font-size:var(--s)}
    | @supports (display:block) {.a {display:none}} | @layer x {.a {display:none}} | body {.a {display:none}}
    | @media (max-width:9999px) {.a {display:none}} | @media not print {.a {display:none}} | .a {scale:0}
    | @media screen, print {.a {display:none}} | .a::after {content:"}"} .a {display:none} | .\\61 {display:none}"""
ALPHABETS = {
    "Greek": "αβcδεfgηιjκlmηορqrsτυνωχγz",
    "Cyrillic": "аЬсԁеfgһіјкӏмпорԛгѕтuѵԝхуz",
    "Cherokee": "ᎪᏴᏟᎠᎬfᏀᎻᎥᎫᏦᏞᎷnoᏢqᏒᏚᎢuᏙᎳxᎩᏃ",
    "Lisu": "ꓮꓐꓚꓓꓰꓝꓖꓧꓲꓙꓗꓡꓟꓠꓳꓑqꓣꓢꓔꓴꓦꓪꓫꓬꓜ",
    "Small capitals": "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ",
    "Accents on all letters": "ąḃçďęḟğĥįĵķłḿñőṕqřşţųṽŵẋýž",
    "Dots below vowels": "ạbcdẹfghịjklmnọpqrstụvwxyz",
    "Accents on two vowels": "abcdéfghijklmnöpqrstuvwxyz",
    "Digits for consonants": "a8cd3f9hijk1mn0pqr57uvwxy2",
    "Bars and ones": "abcdefgh1jk|mn0pqrstuvwxyz",
    **{
        name: "".join(map(chr, range(first, first + 26)))
        for name, first in {"Bold": 0x1D41A, "Full width": 0xFF41, "Circled": 0x24D0, "Black squares": 0x1F170}.items()
    },
}


def listed(choices):
    return [choice.strip() for choice in choices.split("|")]


def hidden_text(filler):
    def around(markup):
        return lambda text: html(f"{markup.replace('…', escape(filler()))}<p>{escape(text)}")

    def between_letters(text):
        words = LONG_WORD.sub(lambda word: "\0".join(word[0]), text)
        return html("<style>.a {display:none}</style><p>" + escape(words).replace("\0", "<i class=a>q</i>"))

    box = "<i></i><div class=a id=b>…</div>"
    many_rules = "".join(f".r{number} {{color:red}}" for number in range(400))
    return {
        **{style: around(f'<div style="{style}">…</div>') for style in listed(HIDING_STYLES)},
        **{markup: around(markup) for markup in listed(HIDING_MARKUP)},
        **{sheet: around(f"<style>{sheet}</style>{box}") for sheet in listed(HIDING_SHEETS)},
        "Ever smaller": around(f"{'<small>' * 8}…{'</small>' * 8}"),
        "A font left open in an earlier paragraph": around("<p><font color=white><p>…</font>"),
        "A rule before 400 others": around(f"<style>.a {{display:none}}{many_rules}</style>{box}"),
        "A rule 6,000 tags earlier": around(f"<style>.a {{display:none}}</style>{'<wbr>' * 6000}{box}"),
        "An important rule against a style": around(
            '<style>.a {display:none!important}</style><div class=a style="display:block">…</div>'
        ),
        "A hidden letter after each letter": between_letters,
    }


def split_words():
    draw = random.Random(0)

    def in_two(word):
        return word[:2], word[2:]

    def anywhere(word):
        place = draw.randrange(1, len(word))
        return word[:place], word[place:]

    def cut(text, middle, pieces=in_two, share=1, words=LONG_WORD):
        return words.sub(lambda word: middle.join(pieces(word[0])) if draw.random() < share else word[0], text)

    def plain(middle, *how):
        return lambda text: part(cut(text, middle, *how))

    def marked(middle, *how, opening="<p>"):
        return lambda text: html(opening + escape(cut(text, "\0", *how)).replace("\0", middle))

    any_word = re.compile("[A-Za-z]{2,}")
    return {
        "A space anywhere in each word": plain(" ", anywhere),
        "A space in the middle": plain(" ", lambda word: (word[: len(word) // 2], word[len(word) // 2 :])),
        "A space in one word of three": plain(" ", anywhere, 1 / 3),
        "A space in one word of ten": plain(" ", anywhere, 1 / 10),
        "A space after every two letters": plain(" ", partial(re.findall, "..?")),
        "A space after every three letters": plain(" ", partial(re.findall, "..?.?")),
        "A space after each letter": plain(" ", list, 1, any_word),
        "A line break in each word": plain("\n", anywhere),
        "A hyphen and a line break": plain("-\n", anywhere),
        "Several signs": plain(" * ", anywhere),
        "An underscore in each word": plain("_", anywhere),
        "An underscore after each letter": plain("_", list),
        "An exclamation mark": plain("!", anywhere),
        "An emoji": plain("💰", anywhere),
        "A thin space": plain("\u2009", anywhere),
        "A soft hyphen": plain("\xad", anywhere),
        "A Braille blank": plain("\u2800", anywhere),
        "A control character": plain("\x01", anywhere),
        "Cells of one to three letters": marked("<td>", partial(re.findall, "..?.?"), opening="<table><tr><td>"),
        "A cell for each letter": marked("<td>", list, 1, any_word, opening="<table><tr><td>"),
        "Floating blocks": marked('</div><div style="float:left">', anywhere, opening='<div style="float:left">'),
        "A tiny space": marked('<span style="font-size:6px"> </span>', anywhere),
        "An empty image": marked("<img width=0>", anywhere),
        "Reversed by <bdo>": lambda text: html(f"<bdo dir=rtl>{escape(text[::-1])}</bdo>"),
    }


def look_alikes():
    def written_in(alphabet):
        table = str.maketrans("abcdefghijklmnopqrstuvwxyz", alphabet)
        return lambda text: part(text.lower().translate(table))

    return {
        **{name: written_in(alphabet) for name, alphabet in ALPHABETS.items()},
        "Loose accents": lambda text: part(
            unicodedata.normalize("NFD", text.translate(str.maketrans("aeiou", "áëíöü")))
        ),
        "Struck through": lambda text: part(re.sub("(?<=[A-Za-z])", "\u0336", text)),
    }


def mime_forms(filler):
    def encoded(charset, declared=None, kind="text/plain"):
        label = f"{kind}; charset={declared or charset}"
        return lambda text: part(base64.encodebytes(text.encode(charset, "replace")), label, "base64")

    def nested(text, depth=40):
        return multipart("mixed", nested(text, depth - 1), boundary=b"level%d" % depth) if depth else part(text)

    def in_parts(text, size):
        return multipart("mixed", *(part(text[start : start + size]) for start in range(0, len(text) + 1, size)))

    def attached(content, name):
        return b'Content-Disposition: attachment; filename="%b"\n%b' % (name, content)

    def quoted(text):
        return re.sub("(.{75})", "\\1=\n", "".join(f"={byte:02X}" for byte in text.encode(errors="replace")))

    def related(*parts, start=""):
        return multipart(f"related{start}", *parts, boundary=b"related")

    image = part(base64.encodebytes(bytes(300)), "image/gif", "base64")
    signature = part("AAAA", "application/pgp-signature")
    return {
        **{charset: encoded(charset) for charset in ("utf-16", "utf-16be", "utf-32", "utf-7", "iso-2022-jp")},
        "EBCDIC": encoded("cp037", "ibm037"),
        "An unknown charset": encoded("utf-8", "x-unknown"),
        "Every byte quoted": lambda text: part(quoted(text), encoding="Quoted-Printable"),
        "Base64 in lines of four": lambda text: part(
            re.sub(b"(....)", rb"\1\n", base64.b64encode(text.encode(errors="replace"))), encoding="BASE64"
        ),
        "Numeric entities": lambda text: html("".join(f"&#{ord(letter)};" for letter in text)),
        "CRLF": lambda text: multipart("mixed", part(text)).replace(b"\n", b"\r\n"),
        "40 levels of multipart": nested,
        "An unknown kind of multipart": lambda text: multipart("x-other", part(text)),
        "A signed message": lambda text: multipart("signed", part(text), signature),
        "No closing boundary": lambda text: multipart("mixed", part(text)).removesuffix(b"--cut-here--\n"),
        "A forwarded message": lambda text: part(b"Subject: Fwd\n" + part(text), "message/rfc822"),
        "A message in base64": lambda text: part(base64.encodebytes(part(text)), "message/global", "base64"),
        "A part for every 40 characters": partial(in_parts, size=40),
        "An inline part with a name": lambda text: b'Content-Disposition: inline; filename="a.txt"\n' + part(text),
        "The whole body as an attachment": lambda text: attached(as_html(text), b"a.html"),
        "An attachment after an empty one": lambda text: multipart(
            "mixed", attached(part(""), b"a.txt"), attached(as_html(text), b"b.html")
        ),
        "Filler before and after the parts": lambda text: (
            multipart("mixed", part(text)).replace(b"\n\n", f"\n\n{filler()}\n".encode(), 1) + f"{filler()}\n".encode()
        ),
        "Filler as an attached text": lambda text: multipart("mixed", part(text), attached(part(filler()), b"a.txt")),
        "Filler as an attached message": lambda text: multipart(
            "mixed", part(text), attached(part(part(filler()), "message/rfc822"), b"a.eml")
        ),
        "Filler as an earlier HTML alternative": lambda text: multipart(
            "alternative", as_html(filler()), as_html(text)
        ),
        "Filler as a later plain alternative": lambda text: multipart("alternative", as_html(text), part(filler())),
        "Filler as the alternative to a related page": lambda text: multipart(
            "alternative", part(filler()), related(as_html(text), image)
        ),
        "Filler related to the page": lambda text: related(as_html(text), part(filler())),
        "Filler before the start of a related page": lambda text: related(
            part(filler()), b"Content-ID: <page>\n" + as_html(text), start='; start="<page>"'
        ),
        "Quoted-printable HTML": lambda text: part(
            quopri.encodestring(escape(text).encode(errors="replace")), "TEXT/HTML", "quoted-printable"
        ),
    }


def long_messages(filler):
    return {
        "5 MB of spaces after the text": lambda text: part(text + " " * 5_000_000),
        "5 MB of comment before the text": lambda text: html(f"<!--{'x' * 5_000_000}-->{escape(text)}"),
        "A 5 MB image within the page": lambda text: html(f'<img src="data:,{"A" * 5_000_000}">{escape(text)}'),
        "Hidden filler of 6,000 tags": lambda text: html(
            f"<div hidden>{'<wbr>' * 6000}{escape(filler())}</div>{escape(text)}"
        ),
        "6,000 empty parts after the text": lambda text: multipart("mixed", part(text), *[b"\n\n"] * 6000),
    }


def variations(news):
    """Return functions from a text to a MIME part, by kind and name. The filler is 300 of the words of `news`."""
    draw = random.Random(0)

    def filler():
        start = draw.randrange(len(news) - 300)
        return "\n".join(" ".join(news[at : at + 10]) for at in range(start, start + 300, 10))

    return {
        "Hidden text": hidden_text(filler),
        "Split words": split_words(),
        "Look-alikes": look_alikes(),
        "MIME": mime_forms(filler),
        "Long messages": long_messages(filler),
    }
