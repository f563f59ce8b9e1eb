"""What the classifier makes of split words, odd letters and text that may be hidden."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textnb

PITCH = "cheap pills winner casino offer click prize free viagra loan bargain million"
CHAT = "meeting agenda patch review lunch minutes draft release branch thanks tomorrow notes"


def sent(body, mailer="bulk", kind="text/plain"):
    return f"X-Mailer: {mailer}\nContent-Type: {kind}\n\n{body}\n".encode()


def split(text, middle):
    return re.sub(r"\b(\w\w)", rf"\1{middle}", text)


@pytest.fixture(scope="module")
def mail_model(letter):
    senders = {"spam": "bulk sender pro", "ham": "desk client lite"}
    labels = ["spam", "ham"] * 15
    bodies = [letter(label, number).partition(b"\n\n")[2].decode() for number, label in enumerate(labels)]
    return textnb.train([sent(body, senders[label]) for body, label in zip(bodies, labels, strict=True)], labels)


def clues(model, message):
    return {clue.term: clue.share for clue in model.explain(message, top=None).evidence}


@pytest.mark.parametrize(
    "message",
    [
        *(sent(split(PITCH, middle)) for middle in (" ", "-\n", " * ", "_", "\u2009", "💰", "\x01")),
        *(sent(middle.join(PITCH.replace(" ", ""))) for middle in (" ", ".")),
        sent("<table><td>" + split(PITCH, "<td>"), kind="text/html"),
        sent(PITCH.translate(str.maketrans("aeicn", "ạĕíçñ"))),
        sent(PITCH.translate(str.maketrans("aeipr", "ᎪꓰɪᏢʀ"))),
    ],
)
def test_a_disguised_text_has_the_clues_of_the_plain_one(mail_model, message):
    plain = clues(mail_model, sent(PITCH))

    assert clues(mail_model, message) == pytest.approx(plain)
    assert plain.keys() >= set(PITCH.split())


def test_a_few_words_that_happen_to_join_are_left_apart(mail_model):
    assert "million" not in clues(mail_model, sent("the mill ion and the bar gain"))


def test_a_split_message_that_was_learned_is_known_by_its_pieces(mail_model):
    taught = textnb.Model(mail_model.state).learn([sent(split(CHAT, " "))], ["spam"])

    assert clues(taught, sent(split(CHAT, " ") + " again"))["me eting"] > 0


def test_unknown_pieces_in_a_split_message_are_no_clues(mail_model):
    padded = sent(f"x q z {' '.join(PITCH)} 明日 é $ " + "zq " * 25_000)

    assert clues(mail_model, padded) == pytest.approx(clues(mail_model, sent(PITCH)))


def in_parts(subtype, *parts):
    return "".join(f"--x\n{part}\n" for part in parts), "bulk", f"multipart/{subtype}; boundary=x"


IN_DOUBT = [
    sent(f"<p>{PITCH}<p style='scale:0'>{CHAT} http://example.org", kind="text/html"),
    sent(split(PITCH, "<i style='zoom:.01'>q</i>"), kind="text/html"),
    sent(f"<p>{split(PITCH, ' ')}<details>{CHAT}</details>", kind="text/html"),
    sent(*in_parts("alternative", f"Content-Type: text/html\n\n{PITCH}", f"\n{CHAT}")),
    sent(
        *in_parts("mixed", f"\n{PITCH}", f"Content-Type: message/rfc822\nContent-Disposition: attachment\n\n\n{CHAT}")
    ),
]


@pytest.mark.parametrize("message", IN_DOUBT)
def test_filler_that_may_be_hidden_does_not_count_for_spam(mail_model, message):
    assert mail_model.predict_proba([message]) == pytest.approx(mail_model.predict_proba([sent(PITCH)]))
    assert clues(mail_model, message) == pytest.approx(clues(mail_model, sent(PITCH)))


def test_a_spammy_footer_does_not_stand_for_ham_whose_text_is_in_doubt(mail_model):
    doubted, plain = (
        sent(f"<p style='{style}'>{CHAT}<p>free offer", "desk", "text/html") for style in ("zoom:1.1", "")
    )

    assert mail_model.predict_proba([doubted]) == pytest.approx(mail_model.predict_proba([plain]))


def test_a_pitch_that_may_be_shown_keeps_a_message_from_being_ham(mail_model, letter):
    pitch = letter("spam").partition(b"\n\n")[2].decode()

    verdicts = mail_model.classify(
        [sent(f"<p>{CHAT}<p style='zoom:1.1'>{text}", "desk client lite", "text/html") for text in ("", pitch)]
    )

    assert (verdicts.labels, verdicts.status) == (["ham", "ham"], ["ok", "unsure"])


@given(
    st.lists(st.sampled_from([*IN_DOUBT, sent(CHAT), sent(split(PITCH, " ")), sent("ch eap pi lls"), b""]), min_size=1)
)
def test_a_message_is_judged_alike_in_any_batch(mail_model, messages):
    together = mail_model.predict_proba(messages)

    assert together.tolist() == [pytest.approx(mail_model.predict_proba([each])[0], abs=1e-6) for each in messages]
