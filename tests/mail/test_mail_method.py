import math
import subprocess
import sys
import tracemalloc
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import textnb
from textnb.decide.scores import Scores
from textnb.engine import spool as mail_spool
from textnb.engine.scheduling import make_workers
from textnb.mail import cutoffs, shown
from textnb.mail.headers import with_headers
from textnb.mail.records import message_records
from textnb.stats.directory import Directory, prefixes_of
from textnb.stats.tally import Tally
from textnb.storage import modelfile


def counts(model):
    tree, arrays = modelfile.encode([model.state.classifier.statistic, model.state.ledger, model.labels])
    return tree, list(map(bytes, arrays))


def terms(text):
    words = text.split()
    return {*words, *map(" ".join, pairwise(words))}


def test_the_score_pools_the_mean_strong_clues_of_the_body_and_of_the_headers():
    learned = {
        "spam": [("win", "buy now"), ("win big", "buy pills now"), ("hello", "win now")],
        "ham": [("hello", "lunch now"), ("noon", "buy lunch")],
    }
    asked = ("noon", "buy pills pills for lunch now")

    def raw(sender, body):
        return f"Organization: {sender}\n\n{body}".encode()

    def opinion(section, split):
        having = {label: Counter(t for each in learned[label] for t in split(each[section])) for label in learned}
        known = split(asked[section]) & (having["spam"].keys() | having["ham"].keys())
        ratios = [math.log((having["spam"][t] + 0.01) / 3 / ((having["ham"][t] + 0.01) / 2)) for t in known]
        strong = [ratio * ((3 / 28) / (4 / 29) if ratio > 0 else 1) for ratio in ratios if abs(ratio) > 2]
        return 1 / (1 + math.exp(-sum(strong) / (len(strong) + 5))), len(strong) / (len(strong) + 5)

    model = textnb.train([raw(*each) for label in learned for each in learned[label]], ["spam"] * 3 + ["ham"] * 2)

    ((ham, spam),) = model.predict_proba([raw(*asked)])
    chances, says = zip(opinion(0, lambda text: set(text.split())), opinion(1, terms), strict=True)
    pooled = np.average(chances, weights=says)
    assert math.log(spam / ham) == pytest.approx(4 * math.log(pooled / (1 - pooled)), abs=1e-5)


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


def test_a_message_is_held_out_with_its_thread(training, letter):
    messages, labels = training
    thread = [letter("mixed", number) + b"singular words\n" for number in (1, 2)]
    stand_ins = [b"From: someone@example.org\nSubject: about\nMessage-ID: <%da@example.org>\n\n" % n for n in (8, 9)]
    batch = message_records([*messages, *thread])
    batch.groups = np.array([0] * len(messages) + [7, 7], dtype=np.uint64)

    held_out = textnb.train(batch, [*labels, "ham", "ham"]).state.held_out

    ((ham, spam),) = held_out.values[held_out.digests == batch.digests[-1]]
    without = textnb.train([*messages, *stand_ins], [*labels, "ham", "ham"]).classify(thread[1:]).log_posteriors[0]
    assert spam - ham == pytest.approx(without[1] - without[0], abs=1e-5)


def test_a_score_does_not_depend_on_the_rest_of_the_batch(model, letter):
    loaded, messages = textnb.load(model), [letter("spam"), b"", letter("mixed"), letter("ham")]

    np.testing.assert_allclose(loaded.predict_proba(messages), [loaded.predict_proba([m])[0] for m in messages], 1e-5)
    assert loaded.classify(["", "casino", "zzqx", ""]).status == ["no-evidence", "unsure", *["no-evidence"] * 2]


def test_unknown_words_do_not_dilute_known_ones(model, letter):
    noise = " ".join(f"слово{number}" for number in range(400)).encode()

    plain, padded = textnb.load(model).predict_proba([letter("spam"), letter("spam") + noise])

    np.testing.assert_allclose(padded, plain)


@pytest.mark.parametrize("place", ["before", "after", "around"])
def test_spam_in_any_amount_of_ham_is_unsure_and_not_ham(model, letter, place):
    head, _, pitch = letter("spam").partition(b"\n\n")
    filler = b"".join(letter("ham", number).partition(b"\n\n")[2] for number in range(100))
    body = {"before": filler + pitch, "after": pitch + filler, "around": filler + pitch + filler}[place]

    verdicts = textnb.load(model).classify([head + b"\n\n" + filler, head + b"\n\n" + body])

    assert (verdicts.labels, verdicts.status) == (["ham", "ham"], ["ok", "unsure"])


def test_a_spammers_headers_keep_a_message_from_being_ham(letter):
    def sent_by(mailer, message):
        return b"X-Mailer: %b\n%b" % (mailer, message)

    spam, ham = ([sent_by(kind.encode(), letter(kind, n)) for n in range(15)] for kind in ("spam", "ham"))
    model = textnb.train(spam + ham, ["spam"] * 15 + ["ham"] * 15)

    verdicts = model.classify([sent_by(mailer, letter("ham")) for mailer in (b"unheard", b"spam")])

    assert (verdicts.labels, verdicts.status) == (["ham", "ham"], ["ok", "unsure"])
    assert verdicts.probabilities[1, 1] < cutoffs.HAM_CUTOFF


@pytest.mark.parametrize("method", ["auto", "multinomial", "blend"])
def test_a_message_that_was_not_read_to_its_end_is_never_ham(training, letter, method):
    def padded(kind):
        parts = [b"\n" + letter(kind).partition(b"\n\n")[2], b"\n" + b" " * shown.MAX_TEXT_BYTES + b"casino"]
        return b"Content-Type: multipart/mixed; boundary=x\n\n--x\n" + b"\n--x\n".join(parts)

    verdicts = textnb.train(*training, method=method).classify([padded("ham"), padded("spam")], spam_cutoff=0.6)

    assert (verdicts.labels, verdicts.status) == (["ham", "spam"], ["unsure", "ok"])


def test_a_forged_report_around_ham_does_not_make_ham_of_spam(cli, model, letter):
    head = b"X-Spam-Flag: YES\nContent-Type: multipart/mixed; boundary=x\n\n--x\n"
    forged = head + letter("spam") + b"--x\nContent-Type: message/rfc822; x-spam-type=original\n\n" + letter("ham")

    assert textnb.load(model).classify([forged]).status == ["unsure"]
    assert cli("filter", "-m", model, "--exit-code", input=forged).exit_code == 2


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

    for label, sent in [("spam", message), ("ham", copy), ("ham", copy)]:
        assert cli("learn", "-m", model, f"{label}=-", input=sent).exit_code == 0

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


def test_a_young_model_needs_more_evidence_to_say_spam(letter):
    def verdict(ham, **policy):
        scores = Scores(np.array([[0.0, math.log(999)]]), np.array([True]))
        messages = [letter("ham", n) for n in range(ham)] + [letter("spam", n) for n in range(15)]
        return textnb.train(messages, ["ham"] * ham + ["spam"] * 15).predictor(**policy).decider(scores).status[0]

    assert [verdict(ham) for ham in (15, 430, 460, 1600)] == ["unsure", "unsure", "ok", "ok"]
    assert verdict(15, spam_cutoff=0.99) == "ok"
    assert cutoffs.band(None, None, 1500, 2) == cutoffs.band(None, None, 500, 1) == (0.99, 0.2)


@pytest.mark.parametrize("settings", [{"min_count": 3}, {"max_features": 60}])
def test_pruned_terms_are_no_clues(training, letter, settings):
    rare = letter("spam", 77) + b"quokka\n"
    whole, pruned = (textnb.train([*training[0], rare], [*training[1], "spam"], **each) for each in ({}, settings))

    whole_terms, pruned_terms = ({clue.term for clue in each.explain(rare, None).evidence} for each in (whole, pruned))

    assert "quokka" in whole_terms - pruned_terms
    assert "casino" in pruned_terms


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 2)), max_size=60), st.sampled_from([44, 52, 58]))
def test_the_directory_finds_the_counts_however_the_keys_crowd(pairs, shift):
    keys, classes = np.array(pairs, dtype=np.uint64).reshape(-1, 2).T
    having, asked = Counter(pairs), np.arange(45, dtype=np.uint64)

    def spread(numbers):
        return (numbers << np.uint64(shift)) + np.uint64(2**20 - 1)  # Adding the class carries into the prefix.

    found = Directory(Tally.of(spread(keys), classes.astype(np.intp)), 3).counts(prefixes_of(spread(asked)))

    assert found.tolist() == [[having[key, number] for key in range(45)] for number in range(3)]


@pytest.mark.parametrize("jobs", [1, 2])
def test_copies_anywhere_in_a_large_mailbox_count_once_under_the_last_label(letter, tmp_path, monkeypatch, jobs):
    monkeypatch.setattr(mail_spool, "IN_MEMORY_BYTES", 1)
    messages = [letter("spam", number) + b"padding " * 2400 + b"\n" for number in range(200)]
    for name, some in {"spam": messages + messages[:30], "ham": messages[:49:-1]}.items():
        (tmp_path / name).write_bytes(b"".join(b"From a@b Mon Jan  1 10:00:00 2024\n%b\n" % each for each in some))
    data = textnb.read(*(f"{name}={tmp_path / name}" for name in ("spam", "ham")))
    expected = counts(textnb.train(messages, ["spam"] * 50 + ["ham"] * 150))

    assert counts(textnb.train(data, jobs=jobs)) == expected
    assert counts(textnb.train(messages[40:60], ["ham", "spam"] * 10).learn(data, jobs=jobs)) == expected


def test_a_mailbox_is_not_held_in_memory(letter, tmp_path, monkeypatch):
    monkeypatch.setattr(mail_spool, "IN_MEMORY_BYTES", 1)
    with (tmp_path / "box").open("wb") as box:
        for number in range(1500):
            box.write(b"From a@b Mon Jan  1 10:00:00 2024\n%b%b\n\n" % (letter("ham", number), b"x" * 19_000))
    tracemalloc.start()

    spool = mail_spool.Spool(textnb.read(f"ham={tmp_path / 'box'}"), make_workers(1), distinct=True)
    characters = sum(len(text) for batch in spool.records(spool.index).batches() for text in batch.texts)

    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert characters > 1500 * 19_000 > 2 * peak


def test_a_shift_in_time_makes_no_ham_spam(public_data):
    def period(name):
        return textnb.read(*(f"{label}={public_data}/mail/{name}_{label}.mbox.gz" for label in ("ham", "spam")))

    later = period("late").collect()

    spamminess = textnb.train(period("early")).predict_proba(later)[:, 1]

    is_spam = np.array(later.labels) == "spam"
    assert 1 - roc_auc_score(is_spam, spamminess) < 0.7 * 0.00926  # The second figure is bogofilter's, as is 298.
    assert (spamminess[~is_spam] >= 0.99).sum() == 0
    assert (spamminess[is_spam] >= 0.99).sum() > 298
