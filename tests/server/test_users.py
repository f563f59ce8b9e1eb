"""`serve --users`: each user's lessons lie on top of the shared model, and reach nobody else."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textnb
from textnb.model import Model
from textnb.server.layers import layered
from textnb.server.users import user_model_path

LEARNING = "--spamd", 0, "--learn", "--spam-cutoff", 0.99  # By default, so small a model is seldom sure of spam.
NAMES = st.binary(min_size=1) | st.text("aA./\\%2e~", min_size=1).map(str.encode)


def newsletter(number):
    words = "quarterly orchard bulletin apples pears harvest cider blossom pruning grafting"
    return b"From: farm@orchard.test\nSubject: harvest\nMessage-ID: <%d@orchard.test>\n\n%b\n" % (
        number,
        words.encode(),
    )


@given(NAMES, NAMES, st.sampled_from([b"", b"x" * 99, b"/" * 300]))
def test_different_names_have_different_plain_files_in_the_folder(one, other, start):
    first, second = (user_model_path(Path("users"), start + name) for name in (one, other))

    assert first.parent == Path("users")
    assert re.fullmatch(r"user-[a-z0-9@._+%~-]{1,200}\.tnb", first.name)
    assert (first == second) == (one == other)


@pytest.mark.parametrize("shared_kinds", [["ham", "spam"], ["spam"]])
@pytest.mark.parametrize("own_kinds", [["ham"], ["ham", "spam"]])
def test_layers_classify_as_one_model_of_all_the_messages(letter, shared_kinds, own_kinds):
    def trained(*groups):
        lessons = [(letter(kind, number), kind) for kinds, numbers in groups for kind in kinds for number in numbers]
        model = textnb.train([letter("ham"), letter("spam")], ["ham", "spam"]).learn(*zip(*lessons, strict=True))
        return model.forget([letter("ham"), letter("spam")])

    shared, own = (shared_kinds, range(12)), (own_kinds, range(20, 25))
    asked = [letter("ham", 99), letter("spam", 99), letter("mixed"), newsletter(1)]

    both, whole = Model(layered(trained(shared).state, trained(own).state)), trained(shared, own)

    np.testing.assert_allclose(both.classify(asked).log_odds, whole.classify(asked).log_odds, rtol=1e-5)
    assert both.explain(asked[0]).evidence == whole.explain(asked[0]).evidence


def test_a_users_lessons_reach_only_that_user_and_outlast_the_server(serve, model, letter, tmp_path):
    options = *LEARNING, "--users", tmp_path / "users"
    server, shared = serve(model, *options), model.read_bytes()
    before = server.verdict(b"carl", newsletter(99))

    for number in range(8):
        assert server.tell(b"ann", "spam", newsletter(number))
        assert server.tell(b"Ann", "ham", newsletter(number))
    server.stop()
    server = serve(model, *options)

    assert [server.verdict(user, newsletter(99)) for user in (b"ann", b"Ann", b"carl")] == ["spam", "ham", before]
    assert [server.verdict(b"ann", letter(kind)) for kind in ("ham", "spam")] == ["ham", "spam"]
    assert not server.tell(b"carl", "forget", newsletter(0))
    assert [server.tell(b"ann", "forget", newsletter(number)) for number in range(9)] == [True] * 8 + [False]
    assert server.verdict(b"ann", newsletter(99)) == before
    assert server.ask(b"TELL", letter("ham"), b"User:\r\nSet: local\r\nMessage-class: ham\r\n").startswith(
        b"SPAMD/1.0 76"
    )
    assert model.read_bytes() == shared


@pytest.mark.parametrize(("kind", "other", "number"), [("spam", "ham", 0), ("ham", "spam", 1), ("spam", "ham", 99)])
def test_a_user_has_the_last_word_on_a_message_even_if_the_shared_model_learned_it(
    serve, model, letter, tmp_path, kind, other, number
):
    server = serve(model, *LEARNING, "--users", tmp_path / "users")
    message = letter(kind, number)

    server.tell(b"ann", other, message)

    assert [server.verdict(user, message) for user in (b"ann", b"bob")] == [other, kind]
    assert server.ask(b"REPORT", message, b"User: ann\r\n").startswith(b"SPAMD/1.1 0 ")


def test_no_lesson_is_lost_or_misplaced_whatever_the_names(serve, model, tmp_path):
    server = serve(model, *LEARNING, "--users", tmp_path)
    users = [b"mail", b"../mail", b"/tmp/x", b"..", b"a\0b", "voilà".encode(), "voilÅ".encode(), b"x" * 999]

    def client(number):
        server.verdict(users[number % 8], newsletter(number))
        return server.tell(users[number % 8], "spam", newsletter(number))

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(client, range(32)))

    assert set(tmp_path.iterdir()) == {model, *(user_model_path(tmp_path, user) for user in users)}
    for first, user in enumerate(users):
        own = textnb.load(user_model_path(tmp_path, user))
        assert own.forget([newsletter(number) for number in range(first, 32, 8)]).records == 0


def test_users_may_come_before_the_shared_model_and_a_damaged_file_costs_only_its_lessons(
    serve, shared_model, letter, tmp_path
):
    server = serve(tmp_path / "mail.tnb", *LEARNING, "--users", tmp_path / "users")

    for number in range(8):
        server.tell(b"ann", "spam", newsletter(number))
    (tmp_path / "users" / "user-bob.tnb").write_text("damaged")
    shutil.copy(shared_model, tmp_path / "mail.tnb")
    server.until(lambda: "reloaded" in server.log.read_text())

    assert [server.verdict(b"ann", newsletter(99)), server.verdict(b"bob", letter("ham"))] == ["spam", "ham"]
    assert "user-bob.tnb" in server.log.read_text()


def test_users_learn_on_top_of_a_released_model_and_are_told_once_it_is_replaced(serve, letter, tmp_path):
    released = Path(__file__).parent.parent / "models" / "format-1" / "mail-auto.tnb"
    options = "--spamd", 0, "--positive", "tech", "--learn", "--users", tmp_path / "users"
    server = serve(shutil.copy(released, tmp_path), *options)

    def score():
        return float(re.search(rb"; (\S+) /", server.ask(b"CHECK", newsletter(99), b"User: ann\r\n"))[1])

    before = score()
    assert all(server.tell(b"ann", "ham", newsletter(number)) for number in range(5))
    assert score() < before

    textnb.train([letter("ham"), letter("spam")], ["politics", "tech"]).save(tmp_path / released.name)
    reply = server.ask(b"TELL", newsletter(9), b"User: ann\r\nSet: local\r\nMessage-class: ham\r\n")
    assert b"by other rules" in reply


def test_users_need_spamd_and_the_default_mail_model(cli, model, news, tmp_path):
    textnb.train(*news).save(tmp_path / "news.tnb")

    assert "add --spamd" in cli("serve", "-m", model, "--http", 0, "--users", tmp_path).stderr
    assert "trained on mail" in cli("serve", "-m", tmp_path / "news.tnb", "--spamd", 0, "--users", tmp_path).stderr
