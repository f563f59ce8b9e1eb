import math
import subprocess
import sys
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import textnb
from textnb import modelfile
from textnb.mailhead import with_headers


def counts(model):
    tree, arrays = modelfile.encode([model.state.scorer.statistic, model.state.ledger, model.labels])
    return tree, list(map(bytes, arrays))


def terms(text):
    words = text.split()
    return {
        *words,
        *map(" ".join, pairwise(words)),
        "header:subject",
        "mime:text",
        "mime:plain",
    } | {f"shape:{name}_" for name in ("date", "from", "message_id", "to")}


def test_the_score_is_the_mean_of_the_strong_clues():
    texts = {"spam": ["buy now", "buy pills now", "win now"], "ham": ["lunch now", "buy lunch"]}
    having = {label: Counter(term for text in texts[label] for term in terms(text)) for label in texts}
    asked = "buy pills pills for lunch now"
    known = terms(asked) & (having["spam"].keys() | having["ham"].keys())
    ratios = [math.log((having["spam"][t] + 0.01) / 3 / ((having["ham"][t] + 0.01) / 2)) for t in known]
    strong = [ratio * ((3 / 28) / (4 / 29) if ratio > 0 else 1) for ratio in ratios if abs(ratio) > 1.5]
    messages = [b"\n" + text.encode() for label in texts for text in texts[label]]

    model = textnb.train(messages, ["spam"] * 3 + ["ham"] * 2)

    ((ham, spam),) = model.predict_proba([b"\n" + asked.encode()])
    expected = 2.4 * sum(strong) / (len(strong) + len(terms(asked) - known) / 4 + 5)
    assert math.log(spam / ham) == pytest.approx(expected, abs=1e-5)


def test_the_clues_add_up_to_the_log_odds(model, letter):
    why = textnb.load(model).explain(letter("spam") + b"agenda unheard\n", top=None)

    assert sum(clue.share for clue in why.evidence) == pytest.approx(why.log_odds, abs=1e-4)
    assert [clue.term for clue in why.evidence if clue.share < 0] == ["agenda"]


def test_a_held_out_score_is_that_of_a_model_with_another_message_in_its_place(training, letter):
    messages, labels = training
    odd, stand_in = (
        letter("mixed") + b"singular words\n",
        b"From: someone@example.org\nSubject: about\nMessage-ID: <9a@example.org>\n\n",
    )
    model = textnb.train([*messages, odd], [*labels, "ham"])
    (digest,) = set(model.state.held_out.digests) - set(textnb.train(*training).state.held_out.digests)

    ((ham, spam),) = model.state.held_out.values[model.state.held_out.digests == digest]

    without = textnb.train([*messages, stand_in], [*labels, "ham"]).classify([odd]).log_posteriors[0]
    assert spam - ham == pytest.approx(without[1] - without[0], abs=1e-5)


def test_a_score_does_not_depend_on_the_rest_of_the_batch(model, letter):
    loaded, messages = textnb.load(model), [letter("spam"), b"", letter("mixed"), letter("ham")]

    np.testing.assert_allclose(loaded.predict_proba(messages), [loaded.predict_proba([m])[0] for m in messages], 1e-5)
    assert loaded.classify(["", "casino", "zzqx", ""]).status == ["no-evidence", "unsure", *["no-evidence"] * 2]


def test_mail_in_a_new_language_is_unsure_despite_a_few_spam_words(model, letter):
    foreign = " ".join(f"слово{number}" for number in range(400)).encode()

    assert textnb.load(model).classify([letter("spam"), letter("spam") + foreign]).status == ["ok", "unsure"]


def test_a_model_grown_one_message_at_a_time_is_the_one_trained_at_once(cli, training, letter, tmp_path):
    path, verdicts = tmp_path / "grown.tnb", []
    for message, label in zip(*training, strict=True):
        assert cli("learn", "-m", path, f"{label}=-", input=message).exit_code == 0
        verdicts.append(cli("filter", "-m", path, "--exit-code", input=letter("spam")).exit_code)

    grown, at_once = textnb.load(path), textnb.train(*training)
    assert verdicts == [2] * 19 + [0] * 11
    assert counts(grown) == counts(at_once)
    assert grown.predict_proba([letter("mixed")]).tolist() == at_once.predict_proba([letter("mixed")]).tolist()
    assert path.stat().st_mode & 0o777 == 0o600


def test_learning_as_spam_and_then_twice_as_ham_is_learning_once_as_ham(cli, model, training, letter):
    message = letter("mixed")
    copy = with_headers(message, ["Status: RO", "X-TextNB: Spam"], ["X-TextNB"]).replace(b"\n", b"\r\n")

    for label, given in [("spam", message), ("ham", copy), ("ham", copy)]:
        assert cli("learn", "-m", model, f"{label}=-", input=given).exit_code == 0

    assert counts(textnb.load(model)) == counts(textnb.train([*training[0], message], [*training[1], "ham"]))
    assert cli("forget", "-m", model, "-", input=copy).exit_code == 0
    assert counts(textnb.load(model)) == counts(textnb.train(*training))
    assert cli("forget", "-m", model, "-", input=copy).exit_code == 1


def test_eight_learners_at_once_start_one_model_and_lose_nothing(training, tmp_path):
    messages, labels = (column[:8] for column in training)
    learners = []
    for number, (message, label) in enumerate(zip(messages, labels, strict=True)):
        (tmp_path / f"{number}.eml").write_bytes(message)
        command = [sys.executable, "-m", "textnb", "learn", "-m", "new.tnb", f"{label}={number}.eml"]
        learners.append(subprocess.Popen(command, cwd=tmp_path))

    assert [learner.wait() for learner in learners] == [0] * 8
    assert counts(textnb.load(tmp_path / "new.tnb")) == counts(textnb.train(messages, labels))


def test_a_shift_in_time_makes_no_ham_spam(public_data):
    def period(name):
        return textnb.read(*(f"{label}={public_data}/mail/{name}_{label}.mbox.gz" for label in ("ham", "spam")))

    later = period("late").collect()

    spamminess = textnb.train(period("early")).predict_proba(later)[:, 1]

    is_spam = np.array(later.labels) == "spam"
    assert 1 - roc_auc_score(is_spam, spamminess) < 0.7 * 0.00926  # The second figure is bogofilter's, as is 298.
    assert (spamminess[~is_spam] >= 0.99).sum() == 0
    assert (spamminess[is_spam] >= 0.99).sum() > 298
