import socket
from concurrent.futures import ThreadPoolExecutor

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
