"""Models of the first release read mail and HTML by their own rules."""

import json
from pathlib import Path

import numpy as np
import pytest

import textnb
from textnb.mail.records import message_records
from textnb.mail.released import as_released

TESTS = Path(__file__).parent.parent
INPUTS = TESTS / "inputs" / "mail"
RELEASED = INPUTS / "released"  # two models, and their answers, as the release saved them
MESSAGES = {path.stem: path.read_bytes() for path in sorted(RELEASED.glob("*.eml"))}
ANSWERS = json.loads((RELEASED / "answers.json").read_text())


@pytest.mark.parametrize("name", MESSAGES)
def test_it_answers_as_it_did_and_can_move_and_forget_a_message(name):
    model = textnb.load(RELEASED / "mail.tnb")
    message = [MESSAGES[name]]

    np.testing.assert_allclose(model.predict_proba(message)[0], ANSWERS[name], atol=1e-5)
    assert model.learn(message, ["moved"]).label_counts["moved"] == 1
    assert model.forget(message).records == len(MESSAGES)


def test_forgetting_takes_back_every_count():
    model = textnb.load(RELEASED / "mail.tnb")
    terms = model.inspect()["terms"]

    model.learn([b"Subject: another\n\n<p>new words"], ["ham"]).forget([b"Subject: another\n\n<p>new words"])

    assert model.inspect()["terms"] == terms
    assert model.forget(list(MESSAGES.values())).inspect()["terms"] == ANSWERS["terms of the misread message"]


@pytest.mark.parametrize(
    ("message", "digest"),
    [
        (
            b"Subject: s\nContent-Transfer-Encoding: base64\n\nY2hlYXAgcGlsbHM\n-----\nA list's footer\n",
            14901263039188985030,
        ),
        (
            b"From: Ann H=?iso-8859-1?B?9g==?=hn <a@example.org>\nSubject: =?utf-7?q?+AOk-?= =?utf-8?q?a_?=\n"
            b" =?x?q?b?=\n\nhello\n",
            12260225752783331280,
        ),
        (b"Subject: s\nContent-Transfer-Encoding: quoted-printable\n\n=====\na=z=41 =41 b=\n", 12888979967699262027),
        (
            b"Subject: s\nContent-Type: multipart/mixed; boundary=B\n\n--B\n"
            b'Content-Type: image/bmp; name="=?utf-8?b?YS5ibXA=?="\n\nx\n--B\nContent-Type: message/rfc822\n\n'
            b"To: a\nno blank line\n--B\n\nlast\n--B--</body>\n",
            14730311247813602144,
        ),
        ((INPUTS / "2047_lang.eml").read_bytes(), 3469196942847676534),
        ((INPUTS / "boundary_comment.eml").read_bytes(), 9005806239651157679),
        ((INPUTS / "boundary_prefix_nested.eml").read_bytes(), 13195338700502184682),
        ((INPUTS / "ct_comment.eml").read_bytes(), 1930838068076594330),
        ((INPUTS / "cte_comment.eml").read_bytes(), 7770137650675948818),
        ((INPUTS / "empty_sibling_multipart.eml").read_bytes(), 3646694050091562758),
        ((INPUTS / "qp_trailing_space.eml").read_bytes(), 8151961985179339466),
    ],
)
def test_a_malformed_message_has_the_digest_that_the_release_gave_it(message, digest):
    assert as_released(message_records([message])).digests.tolist() == [digest]


def test_a_message_that_the_release_misread_can_be_forgotten():
    model = textnb.load(RELEASED / "mail.tnb")

    assert model.forget([(INPUTS / "cte_trailing_space.eml").read_bytes()]).records == len(MESSAGES)


def test_a_model_of_html_files_answers_as_it_did_and_can_forget_them():
    model = textnb.load(RELEASED / "pages.tnb")

    np.testing.assert_allclose(model.predict_proba(textnb.read(RELEASED / "pages")), ANSWERS["pages"], atol=1e-5)
    assert model.forget(textnb.read(RELEASED / "pages" / "shop", labels="optional")).label_counts == {"club": 2}
