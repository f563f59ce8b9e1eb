"""Models of the first release read mail and HTML by their own rules."""

import json
from pathlib import Path

import numpy as np
import pytest

import textnb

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


def test_a_message_that_the_release_misread_is_refused():
    model = textnb.load(RELEASED / "mail.tnb")

    with pytest.raises(textnb.TextNBError, match="never learned"):
        model.forget([(INPUTS / "cte_trailing_space.eml").read_bytes()])


def test_a_model_of_html_files_answers_as_it_did_and_can_forget_them():
    model = textnb.load(RELEASED / "pages.tnb")

    np.testing.assert_allclose(model.predict_proba(textnb.read(RELEASED / "pages")), ANSWERS["pages"], atol=1e-5)
    assert model.forget(textnb.read(RELEASED / "pages" / "shop", labels="optional")).label_counts == {"club": 2}
