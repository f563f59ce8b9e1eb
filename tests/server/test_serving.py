import os
import re
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

import textnb

TOKEN = {"Authorization": "Bearer sesame"}


@pytest.fixture
def learning(serve, model):
    (model.parent / "token").write_text("sesame\n")
    return serve(model, "--spamd", 0, "--http", 0, "--learn", "--token-file", model.parent / "token")


def test_tell_learns_moves_and_forgets(learning, model, letter):
    def told(action):
        said = learning.spamc(letter("mixed"), "-L", action).stdout
        return b"successfully" in said, b"already" in said, textnb.load(model).label_counts

    assert told("spam") == (True, False, {"ham": 15, "spam": 16})
    assert learning.spamc(letter("mixed"), "-y").stdout != b"TEXTNB_HAM"
    assert told("spam") == (False, True, {"ham": 15, "spam": 16})
    assert told("ham") == (True, False, {"ham": 16, "spam": 15})
    assert told("forget") == (True, False, {"ham": 15, "spam": 15})
    assert told("forget") == (False, True, {"ham": 15, "spam": 15})
    assert learning.ask(b"TELL", letter("ham"), b"Set: local\r\nMessage-class: eggs\r\n").startswith(b"SPAMD/1.0 76")


def test_http_learning_needs_the_token_and_is_in_use_when_it_replies(learning, model, letter):
    examples = {"texts": ["quokka"], "labels": ["spam"]}

    assert learning.http("/learn", examples)[0] == learning.http("/learn", examples, Authorization="Bearer x")[0] == 401
    assert learning.http("/learn", examples, **TOKEN) == (200, {"learned": 1, "forgotten": 0, "records": 31})
    assert learning.http("/classify", {"texts": ["quokka"]})[1]["results"][0]["label"] == "spam"
    assert learning.http("/learn?label=ham", letter("ham"), **TOKEN)[1]["records"] == 32
    assert learning.http("/learn", letter("ham"), **TOKEN)[0] == 422
    assert learning.http("/forget", {"texts": ["never seen"]}, **TOKEN)[0] == 422
    assert learning.http("/forget", examples, **TOKEN)[1] == {"learned": 0, "forgotten": 1, "records": 31}
    assert textnb.load(model).label_counts == {"ham": 16, "spam": 15}


def test_no_update_is_lost_and_no_request_fails_while_three_kinds_of_client_learn(learning, model, letter):
    def client(number):
        message = letter("spam", 100 + number)
        if number % 3 == 0:
            assert b"DidSet: local" in learning.ask(b"TELL", message, b"Message-class: spam\r\nSet: local\r\n")
        elif number % 3 == 1:
            assert learning.http("/learn?label=spam", message, **TOKEN)[0] == 200
        else:
            with textnb.updating(model) as loaded:
                loaded.learn([message], ["spam"])
        return [learning.ask(b"SYMBOLS", letter("ham")).rpartition(b"\n")[2] for _ in range(5)]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(client, range(48))) == [[b"TEXTNB_HAM"] * 5] * 48

    assert textnb.load(model).label_counts == {"ham": 15, "spam": 63}
    learning.until(lambda: learning.http("/health")[1]["records"] == 78)
    children = psutil.Process(learning.process.pid).children()
    learning.process.kill()
    psutil.wait_procs(children, timeout=0.5)
    assert all(not child.is_running() or child.status() == psutil.STATUS_ZOMBIE for child in children)


def test_a_changed_file_is_reloaded_and_a_damaged_one_is_not(serve, model, training, letter):
    server = serve(model, "--spamd", 0, "--http", 0, "--no-spam-headers")

    model.write_bytes(b"damaged")
    server.until(lambda: server.http("/health")[1]["status"] == "stale")
    assert b"X-TextNB: Spam" in server.ask(b"PROCESS", letter("spam"))
    assert b"X-Spam" not in server.ask(b"PROCESS", letter("spam"))

    textnb.train(training[0], training[1][::-1]).save(model)
    server.until(lambda: server.http("/health")[1]["status"] == "ok")
    assert b"X-TextNB: Ham" in server.ask(b"PROCESS", letter("spam"))


def test_earlier_models_do_not_pile_up_in_memory(serve, tmp_path):
    path, words = tmp_path / "large.tnb", [f"w{number}" for number in range(400_000)]
    textnb.train([" ".join(words[::2]), " ".join(words[1::2])], ["ham", "spam"], method="multinomial").save(path)
    server = serve(path, "--spamd", 0)

    def memory_after(reloads):
        while (done := server.log.read_text().count("reloaded")) < reloads:
            path.touch()
            server.until(lambda: server.log.read_text().count("reloaded") > done)
        return psutil.Process(server.process.pid).memory_info().rss

    settled = memory_after(3)

    assert memory_after(13) - settled < 5 * path.stat().st_size


def test_idle_clients_are_limited_in_number_and_time(serve, model):
    server = serve(model, "--spamd", 0, "--http", 0, "--max-connections", 1, "--timeout", 1.5)

    with server.connect("spamd") as idle, server.connect("HTTP") as slow, server.connect("spamd") as extra:
        slow.sendall(b"GET /hea")
        assert extra.recv(99).startswith(b"SPAMD/1.0 75")
        assert server.http("/health")[0] == 503
        assert idle.recv(99) == slow.recv(99) == b""

    assert b"PONG" in server.raw(b"PING SPAMC/1.5\r\n\r\n")
    assert server.http("/health")[0] == 200


def test_a_request_under_way_is_answered_before_a_clean_exit(serve, model, letter):
    server = serve(model, "--spamd", 0, "--http", 0)

    with server.connect() as connection:
        connection.sendall(b"CHECK SPAMC/1.5\r\n\r\n")
        server.raw(b"PING SPAMC/1.5\r\n\r\n")  # Connections are accepted in order.
        server.process.terminate()
        connection.sendall(letter("spam"))
        connection.shutdown(socket.SHUT_WR)
        assert b"Spam: True" in connection.recv(999)

    assert server.process.wait(60) == 0
    assert "Traceback" not in server.log.read_text()


def test_a_wrong_start_says_what_to_do(cli, model, monkeypatch):
    monkeypatch.delenv("TEXTNB_TOKEN", raising=False)

    with socket.create_server(("127.0.0.1", 0)) as taken:
        in_use = cli("serve", "-m", model, "--spamd", taken.getsockname()[1])

    assert (in_use.exit_code, "another port" in in_use.stderr) == (1, True)
    assert "--spamd PORT" in cli("serve", "-m", model).stderr
    assert "needs a token" in cli("serve", "-m", model, "--http", 0, "--learn").stderr
    (model.parent / "token").write_text("sesame", "utf-16")
    assert "one line of ASCII" in cli("serve", "-m", model, "--http", 0, "--token-file", model.parent / "token").stderr
    assert "cannot open the model" in cli("serve", "-m", "absent.tnb", "--spamd", 0).stderr
    assert "No such file" in cli("serve", "-m", model.parent / "absent" / "m.tnb", "--spamd", 0, "--learn").stderr
    assert "not a valid integer" in cli("serve", "-m", model, "--spamd", "localhost:783").stderr


def test_the_first_lesson_starts_the_model(serve, training, letter, tmp_path):
    server = serve(tmp_path / "new.tnb", "--spamd", 0, "--http", 0, "--learn")

    assert server.http("/health")[1] == {"status": "ok", "labels": [], "records": 0, "fingerprint": None}
    assert server.http("/classify", {"texts": ["words"]})[0] == 422
    assert b"X-TextNB: Unsure" in server.ask(b"PROCESS", letter("spam"))
    assert not server.tell(b"ann", "forget", letter("spam"))
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(server.tell, [b"ann"] * 30, training[1], training[0]))

    assert [server.verdict(b"bob", letter(kind)) for kind in ("spam", "ham")] == ["spam", "ham"]
    assert textnb.load(tmp_path / "new.tnb").label_counts == {"ham": 15, "spam": 15}


def test_a_new_model_calls_spam_what_the_flags_do(serve, letter, tmp_path):
    server = serve(tmp_path / "new.tnb", "--spamd", 0, "--learn", "--positive", "junk")

    for kind in ("spam", "ham"):
        server.tell(b"ann", kind, letter(kind))

    assert textnb.load(tmp_path / "new.tnb").label_counts == {"junk": 1, "ham": 1}


def test_a_lesson_does_not_replace_a_model_whose_file_was_moved_away(learning, model, letter):
    moved = model.rename(model.with_suffix(".old"))

    refusal = learning.ask(b"TELL", letter("mixed"), b"Set: local\r\nMessage-class: spam\r\n")

    assert (b"is gone" in refusal, model.exists(), learning.verdict(b"ann", letter("spam"))) == (True, False, "spam")
    moved.rename(model)
    assert learning.tell(b"ann", "spam", letter("mixed"))


def test_texts_can_start_the_model_too(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTNB_TOKEN", "sesame")
    server = serve(tmp_path / "new.tnb", "--http", 0, "--learn")

    for text, label in [("red apple", "fruit"), ("green van", "car")]:
        assert server.http("/learn", {"texts": [text], "labels": [label]}, **TOKEN)[0] == 200

    assert server.http("/classify", {"texts": ["a van"]})[1]["results"][0]["label"] == "car"


def test_learning_goes_on_after_the_idle_learner_has_died(learning, letter):
    learning.http("/learn?label=ham", letter("ham", 100), **TOKEN)
    (learner,) = psutil.Process(learning.process.pid).children()
    learner.kill()

    assert learning.http("/learn?label=ham", letter("ham", 101), **TOKEN)[1]["records"] == 32


def test_a_unix_socket_is_taken_over_only_from_a_dead_server(serve, cli, model, letter, program):
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        path = Path(folder, "spamd.sock")
        first = serve(model, "--spamd", path)
        assert "in use" in cli("serve", "-m", model, "--spamd", path).stderr
        first.process.kill()
        first.process.wait()
        second = serve(model, "--spamd", path)

        spamc = [program("spamc"), "-F", os.devnull, "-x", "-y", "-U", path]
        assert subprocess.check_output(spamc, input=letter("spam")) == b"TEXTNB_SPAM"
        assert (second.stop(), path.exists()) == (0, False)
        path.write_text("precious")
        assert "in use" in cli("serve", "-m", model, "--spamd", path).stderr
        assert path.read_text() == "precious"


def test_stalled_large_requests_share_one_bound_and_do_not_shut_out_small_ones(serve, model, letter):
    server = serve(model, "--spamd", 0, "--http", 0, "--max-size", 1)
    heads = {
        "spamd": b"CHECK SPAMC/1.5\r\nContent-length: 999999\r\n\r\n",
        "HTTP": b"POST /classify HTTP/1.1\r\nHost: x\r\nContent-Length: 999999\r\n\r\n",
    }
    large = letter("spam").ljust(900_000)

    def buffered():
        return float(re.search(rb"\ntextnb_buffered_bytes (\S+)", server.http("/metrics")[1])[1])

    with ExitStack() as stalled:
        for protocol in [*heads] * 2:
            stalled.enter_context(server.connect(protocol)).sendall(heads[protocol] + large)
        server.until(lambda: buffered() >= 4 * len(large))

        assert server.ask(b"CHECK", large).startswith(b"SPAMD/1.0 75")
        assert server.http("/classify", large)[0] == 503
        assert (server.verdict(b"ann", letter("spam")), server.http("/classify", letter("spam"))[0]) == ("spam", 200)

    server.until(lambda: buffered() == 0)
    assert (server.verdict(b"ann", large), server.http("/classify", large)[0]) == ("spam", 200)
    server.until(lambda: buffered() == 0)


def test_large_replies_that_are_never_read_share_that_bound(serve, model):
    server = serve(model, "--http", 0, "--max-size", 1)
    body = b'{"probabilities": true, "texts": [%b""]}' % (b'"",' * 80_000)
    statuses = []

    with ExitStack() as stalled:
        for _ in range(5):
            connection = stalled.enter_context(server.connect("HTTP"))
            connection.sendall(b"POST /classify HTTP/1.1\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
            statuses.append(connection.recv(12)[-3:])

    assert statuses == [b"200"] * 4 + [b"503"]
    server.until(lambda: b"textnb_buffered_bytes 0.0" in server.http("/metrics")[1])
    assert len(server.http("/classify", body)[1]["results"]) == 80_001
