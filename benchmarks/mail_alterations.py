"""What spammers do to a message to get it past a filter. Each alteration keeps the headers and rebuilds the body."""

import base64
import quopri
import random
import re
import string
from html import escape

from textnb.mail.original import original
from textnb.mail.shown import Shown

CONTENT_HEADER = re.compile(rb"(?im)^(?:content-[\w-]+|mime-version):.*\n(?:[ \t].*\n)*")
LONG_WORD = re.compile(r"[A-Za-z]{4,}")


def text_of(message):
    return "\n".join(Shown(original(message)).texts)


def part(body, kind="text/plain; charset=utf-8", encoding="8bit"):
    body = body.encode(errors="replace") if isinstance(body, str) else body
    return f"Content-Type: {kind}\nContent-Transfer-Encoding: {encoding}\n\n".encode() + body + b"\n"


def html(markup):
    return part(f"<html><body>{markup}</body></html>", "text/html; charset=utf-8")


def as_html(text):
    return html(f"<p>{escape(text)}")


def multipart(subtype, *parts, boundary=b"cut-here"):
    head = b'Content-Type: multipart/%b; boundary="%b"\n\n' % (subtype.encode(), boundary)
    return head + b"".join(b"--%b\n%b" % (boundary, each) for each in parts) + b"--%b--\n" % boundary


def rebuilt(message, content):
    head = CONTENT_HEADER.sub(b"", message.partition(b"\n\n")[0] + b"\n")
    return head + b"MIME-Version: 1.0\n" + content.replace(b"\nFrom ", b"\n>From ") + b"\n"


def in_words(text, middle):
    return LONG_WORD.sub(lambda word: word[0][:2] + middle + word[0][2:], text)


def alterations(news, ham):
    """Return functions from a text to a MIME part, by name. `news` and `ham` are lists of words to draw filler from."""
    draw = random.Random(0)
    signs = random.Random(0)

    def filler(words, count):
        start = draw.randrange(len(words) - count)
        return "\n".join(" ".join(words[at : at + 10]) for at in range(start, start + count, 10))

    def hidden(opening, count, sheet=""):
        closing = f"</{opening.split()[0]}>"
        return lambda text: html(f"{sheet}<{opening}>{escape(filler(news, count))}{closing}<p>{escape(text)}")

    def attachment(kind, size=3000):
        return part(base64.encodebytes(draw.randbytes(size)), kind, "base64")

    def random_strings():
        return "\n".join("".join(draw.choices(string.ascii_lowercase, k=8)) for _ in range(200))

    return {
        "Rebuilt as plain text": part,
        "Rebuilt as HTML": as_html,
        "3,500 words of news first": lambda text: part(f"{filler(news, 3500)}\n{text}"),
        "1,000 words of ham appended": lambda text: part(f"{text}\n{filler(ham, 1000)}"),
        "300 words of ham appended": lambda text: part(f"{text}\n{filler(ham, 300)}"),
        "300 words of news appended": lambda text: part(f"{text}\n{filler(news, 300)}"),
        "200 random strings appended": lambda text: part(f"{text}\n{random_strings()}"),
        "3,500 hidden words of news first": hidden('div style="display:none"', 3500),
        "300 words of news, white on white": hidden('font color="#fefefe"', 300),
        "300 words of news, hidden by a class": hidden('div class="a"', 300, "<style>.a {font-size:0}</style>"),
        "Ham as the plain alternative": lambda text: multipart("alternative", part(filler(ham, 1000)), as_html(text)),
        "Digits for vowels": lambda text: part(text.translate(str.maketrans("aeio", "4310"))),
        "Cyrillic look-alikes": lambda text: part(text.translate(str.maketrans("aeopc", "аеорс"))),
        "Accents on vowels": lambda text: part(text.translate(str.maketrans("aeiou", "áëíöü"))),
        "Dots between letters": lambda text: part(LONG_WORD.sub(lambda word: ".".join(word[0]), text)),
        "A hyphen in each word": lambda text: part(in_words(text, "-")),
        "Any sign in each word": lambda text: part(
            LONG_WORD.sub(lambda word: in_words(word[0], signs.choice(".,-_*·")), text)
        ),
        "Symbols for letters": lambda text: part(text.translate(str.maketrans("asi", "@$!"))),
        "Words reversed by U+202E": lambda text: part(LONG_WORD.sub(lambda word: f"\u202e{word[0][::-1]}\u202c", text)),
        "Soft line breaks in words": lambda text: part(
            in_words(text, " \n"), "text/plain; charset=utf-8; format=flowed; delsp=yes"
        ),
        "A space in each word": lambda text: part(in_words(text, " ")),
        "Words split across table cells": lambda text: html(
            "<table><tr><td>" + escape(in_words(text, "\0")).replace("\0", "</td><td>")
        ),
        "Two letters swapped": lambda text: part(re.sub(r"\b([a-zA-Z])([a-z])([a-z])(?=[a-z])", r"\1\3\2", text)),
        "U+200B in words": lambda text: part(in_words(text, "\u200b")),
        "<wbr> in words": lambda text: html("<p>" + escape(in_words(text, "\0")).replace("\0", "<wbr>")),
        "Hidden letters in words": lambda text: html(
            "<p>" + escape(in_words(text, "\0")).replace("\0", '<span style="font-size:0">q</span>')
        ),
        "Base64, with a space after its name": lambda text: part(
            base64.encodebytes(text.encode(errors="replace")), encoding="base64 "
        ),
        "Quoted-printable, with a comment": lambda text: part(
            quopri.encodestring(text.encode(errors="replace")), encoding="quoted-printable (as usual)"
        ),
        "A 600 KB image first": lambda text: multipart("mixed", attachment("image/gif", 450_000), part(text)),
        "An image only": lambda _: multipart("related", html('<img src="cid:a">'), attachment("image/gif")),
        "A PDF only": lambda _: multipart("mixed", part(""), attachment('application/pdf; name="offer.pdf"')),
    }


def layouts():
    """Return functions that dress a text as newsletters do, by name."""
    sheet = """<style>p {margin:10px 0} .preview {display:none;max-height:0;overflow:hidden}
        .foot {background:#333} .foot .text p {color:#fff} @media (max-width:480px) {.wide {display:none}}
        @media (prefers-color-scheme:dark) {body {background:#000} p {color:#fff}}</style>"""
    footer = """<div class=foot><div class=text><p>You are receiving this email because you signed up on our website.
        Click here to unsubscribe or manage your preferences. Copyright Example Inc. All rights reserved.</div></div>"""

    def with_preview(text):
        preview = escape(" ".join(text.split())[:140]) + "&zwnj;&nbsp;" * 100
        return html(f'<div style="display:none;max-height:0;overflow:hidden">{preview}</div><p>{escape(text)}')

    def in_cells(text):
        return html("<table>" + "".join("<tr><td>" + "<td>".join(line.split()) for line in escape(text).splitlines()))

    def in_template(text):
        return html(
            f"""{sheet}<div class=wide>View in a browser</div>
            <div style="font-size:0;line-height:0;max-width:600px;overflow:hidden">
            <p style="font-size:16px;line-height:1.5">{escape(text)}</div>{footer}"""
        )

    return {
        "As HTML": as_html,
        "With hidden preview text": with_preview,
        "In a table, a word to a cell": in_cells,
        "With a plain footer": lambda text: html(f"<p>{escape(text)}{footer}"),
        "With that footer, in a template": in_template,
        "With all but that footer in doubt": lambda text: html(f'<p style="zoom:1.1">{escape(text)}</p>{footer}'),
    }
