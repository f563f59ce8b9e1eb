import asyncio
import gzip
import json
import lzma
import re
import signal
import zlib
from contextlib import ExitStack

import numpy as np
import pytest

import textnb
from textnb.errors import InputError
from textnb.readers.from_python import as_batch
from textnb.server.http import answers
from textnb.server.http.answers import Answerer, Batcher


def test_results_are_those_of_classify(server, cli, shared_model):
    texts = ["cheap pills winner casino", "", "meeting agenda 会议"]

    status, reply = server.http("/classify", {"texts": texts, "probabilities": True})

    options = "--format", "jsonl", "--probabilities", "--input-format", "lines"
    printed = cli("classify", "-m", shared_model, *options, input="\n".join(texts).encode()).stdout
    assert (status, reply["results"]) == (200, list(map(json.loads, printed.splitlines())))
    assert server.http("/classify", {"texts": []}) == (200, {"results": []})


def test_a_large_request_keeps_its_order(server):
    results = server.http("/classify", {"texts": ["casino prize", "agenda notes"] * 3000})[1]["results"]

    assert [result["label"] for result in results] == ["spam", "ham"] * 3000


def test_a_raw_message_is_read_as_mail(server, shared_model, letter):
    (result,) = server.http("/classify?explain=true", letter("spam"))[1]["results"]

    why = textnb.load(shared_model).explain(letter("spam"), top=8)
    assert (result["label"], result["status"], result["log_odds"]) == ("spam", "ok", why.log_odds)
    assert [clue["term"] for clue in result["evidence"]] == [clue.term for clue in why.evidence]


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [
        ("/classify", b'{"texts": ["confidential"', 400),
        ("/classify", b'{"texts": ["confidential \xff"]}', 400),
        ("/classify", {"texts": "confidential"}, 400),
        ("/classify", {"text": ["confidential"]}, 400),
        ("/classify", {"texts": [""] * 100_001}, 400),
        ("/classify", {"texts": ["confidential"], "top": -1}, 400),
        ("/classify", {"texts": ["confidential"], "costs": "costs.csv"}, 400),
        ("/classify?costs=costs.csv", {"texts": ["confidential"]}, 400),
        ("/classify", {"texts": ["confidential"], "positive": ["spam"]}, 400),
        ("/classify", {"texts": ["confidential"], "ids": ["a", "b"]}, 422),
        ("/classify", {"texts": ["confidential"], "threshold": 0.5}, 422),
        ("/classify", {"texts": ["confidential"], "min_confidence": 2}, 422),
        ("/classify", {"texts": ["confidential"], "costs": {"ham": {}, "spam": {}}}, 422),
        ("/classify", {}, 422),
        ("/classify", b"", 422),
        ("/classify", b"texts=confidential", 422),
        ("/classify", b"""'{"texts": ["confidential"]}'""", 422),
        ("/classify", '{"texts": ["confidential"]}'.encode("utf-16"), 422),
        ("/classify", gzip.compress(b'{"texts": ["confidential"]}', mtime=0), 422),
        ("/classify", zlib.compress(b"Subject: confidential\n\nplans\n"), 422),
        ("/classify", lzma.compress(b"Subject: confidential\n\nplans\n"), 422),
        ("/classify", b"%PDF-1.7\nconfidential\n", 422),
        ("/classify", b"From: a@example.orgSubject: confidentialsent by curl -d", 422),
        ("/classify", {"vectors": [[1, 2], [3]]}, 422),
        ("/classify", {"vectors": [[1, 2]]}, 422),
        ("/classify", None, 405),
        ("/elsewhere", None, 404),
        ("/learn", {"texts": ["confidential"], "labels": ["spam"]}, 403),
        ("/forget", {"texts": ["confidential"]}, 403),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_is_told_why_and_not_logged(server, path, body, expected):
    status, reply = server.http(path, body)

    assert (status, list(reply)) == (expected, ["error"])
    assert "confidential" not in server.log.read_text()


def test_a_table_is_not_taken_for_a_message_but_a_line_of_text_is(server):
    assert server.http("/classify", b"text\ncheap pills\nagenda\n", **{"Content-Type": "text/csv"})[0] == 422
    assert server.http("/classify", b"cheap pills casino")[1]["results"][0]["label"] == "spam"


def test_nan_is_an_empty_cell_and_half_an_emoji_is_no_word(serve, tmp_path):
    rows = [{"text": f"word{n % 2} NaN", "size": n % 2 + n / 100} for n in range(40)]
    textnb.train(rows, ["a", "b"] * 20, text="text").save(tmp_path / "m.tnb")
    server = serve(tmp_path / "m.tnb", "--http", 0)

    sloppy = server.http("/classify", {"rows": [{"text": "word1 NaN \ud83d", "size": float("nan")}]})

    assert sloppy == server.http("/classify", {"rows": [{"text": "word1 NaN", "size": None}]})
    assert sloppy[0] == 200


def test_the_url_of_a_lesson_is_heeded_or_refused(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTNB_TOKEN", "sesame")
    textnb.train(["red", "blue"], ["warm", "cold"], method="multinomial").save(path := tmp_path / "m.tnb")
    server = serve(path, "--http", 0, "--learn")

    def taught(url, **body):
        status, _ = server.http(url, {"texts": ["pink", "rose"], **body}, Authorization="Bearer sesame")
        return status, textnb.load(path).label_counts["warm"]

    assert taught("/learn?label=warm&user=ann") == (400, 1)
    assert taught("/learn?label=warm&label=cold") == taught("/learn?label=warm", labels=["cold"] * 2) == (422, 1)
    assert taught("/learn?label=warm") == (200, 3)
    assert taught("/forget?label=cold") == (422, 3)
    assert taught("/learn?label=cold&relabel=true") == (200, 1)


@pytest.mark.parametrize("policy", [{}, {"priors": "estimate"}])
def test_a_batch_is_scored_in_pieces_with_the_same_results(topics, policy, monkeypatch):
    predictor = textnb.train(*topics(300), jobs=1).predictor(**policy)
    batches = [as_batch(topics(count, shares=(8, 1, 1), seed=count)[0]) for count in (30, 41)]
    whole = Answerer(predictor, False, False, None)(*batches)
    monkeypatch.setattr(answers, "_SCORES_AT_ONCE", 20)

    in_pieces = Answerer(predictor, False, False, None)(*batches)

    for rows, expected in zip(in_pieces, whole, strict=True):
        assert [row.id for row in rows] == [row.id for row in expected]
        assert [row.log_odds for row in rows] == pytest.approx([row.log_odds for row in expected], abs=1e-4)


def test_an_uploaded_form_is_not_taken_for_a_message(server, letter):
    form = b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\n%b\r\n--x--\r\n' % letter("spam")

    assert server.http("/classify", form, **{"Content-Type": "multipart/form-data; boundary=x"})[0] == 422


def test_a_mailbox_is_many_messages_unless_it_is_called_one(serve, model, letter, tmp_path):
    (tmp_path / "token").write_text("key\r\n", "utf-8-sig")
    server = serve(model, "--http", 0, "--learn", "--token-file", tmp_path / "token")
    box = b"".join(b"From a@b Mon Jan  1 10:00:00 2024\n%b\n" % letter(kind) for kind in ("spam", "ham"))

    assert [result["label"] for result in server.http("/classify", box)[1]["results"]] == ["spam", "ham"]
    assert len(server.http("/classify", box, **{"Content-Type": "message/rfc822"})[1]["results"]) == 1
    assert server.http("/learn?label=ham", box, Authorization="Bearer key")[1]["learned"] == 2


def test_a_body_over_the_limit_is_refused(server):
    assert server.http("/classify", b"", **{"Content-Length": "3000000"})[0] == 413
    assert [server.http("/classify", iter([bytes(size)]))[0] for size in (2_000_000, 2_000_001)] == [200, 413]


def test_health_and_openapi_describe_the_server(server, shared_model):
    document = server.http("/openapi.json")[1]

    health = {"status": "ok", "labels": ["ham", "spam"], "records": 30}
    assert server.http("/health") == (200, {**health, "fingerprint": shared_model.read_bytes()[-8:].hex()})
    assert set(document["paths"]) == {"/classify", "/learn", "/forget", "/health", "/metrics"}
    assert set(re.findall(r"#/components/schemas/(\w+)", json.dumps(document))) == set(
        document["components"]["schemas"]
    )


def test_a_multi_label_model_explains_and_learns_lists(serve, tmp_path, monkeypatch):
    texts, labels = ["wheat price", "oil barrel", "wheat field"] * 4, [["grain", "trade"], ["oil"], ["grain"]] * 4
    textnb.train(texts, labels, multi_label=True).save(tmp_path / "tags.tnb")
    monkeypatch.setenv("TEXTNB_TOKEN", "sesame")
    server = serve(tmp_path / "tags.tnb", "--http", 0, "--learn")

    (result,) = server.http("/classify", {"texts": ["wheat price"], "explain": True})[1]["results"]
    assert result["label"] == [reason["label"] for reason in result["evidence"]]
    assert result["label"] == textnb.load(tmp_path / "tags.tnb").predict(["wheat price"])[0]

    server.http("/learn", {"texts": ["gold"], "labels": [["metal", "trade"]]}, Authorization="Bearer sesame")
    assert server.http("/health")[1]["labels"] == ["grain", "metal", "oil", "trade"]


def test_a_table_model_takes_rows_and_the_decision_flags(serve, tmp_path):
    sizes = np.random.default_rng(0).normal([0, 3] * 20)
    model = textnb.train({"size": sizes}, [0, 1] * 20, method="lda")
    model.save(tmp_path / "table.tnb")
    server = serve(tmp_path / "table.tnb", "--http", 0, "--positive", 1, "--threshold", 0.05)

    results = server.http("/classify", {"rows": [{"size": -5}, {"size": 1.2}]})[1]["results"]

    assert model.predict({"size": [-5, 1.2]}) == [0, 0]
    assert [result["label"] for result in results] == ["0", "1"]
    assert server.http("/classify", {"texts": ["words"]})[0] == 422


def test_json_saved_with_a_byte_order_mark_is_still_json(server):
    question = b'{"texts": ["cheap pills", "meeting agenda"]}'

    status, reply = server.http("/classify", b"\xef\xbb\xbf" + question)

    assert (status, reply) == server.http("/classify", question)
    assert [result["label"] for result in reply["results"]] == ["spam", "ham"]


def test_flags_in_the_query_apply_to_json_too(server):
    asked = server.http("/classify?explain=true&probabilities=true", {"texts": ["cheap pills"]})

    assert asked == server.http("/classify", {"texts": ["cheap pills"], "explain": True, "probabilities": True})
    assert {"evidence", "probabilities"} <= asked[1]["results"][0].keys()


def test_a_lesson_that_would_leave_the_model_unservable_is_refused(serve, model, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTNB_TOKEN", "key")
    (tmp_path / "costs.csv").write_text("true,ham,spam\nham,0,9\nspam,1,0\n")
    server = serve(model, "--http", 0, "--learn", "--costs", tmp_path / "costs.csv")

    refused = server.http("/learn?label=news", b"Subject: budget\n\npassed\n", Authorization="Bearer key")
    learned = server.http("/learn?label=ham", b"Subject: lunch\n\nat noon\n", Authorization="Bearer key")

    assert refused[0] == 422
    assert "costs" in refused[1]["error"]
    assert learned == (200, {"learned": 1, "forgotten": 0, "records": 31})
    assert textnb.load(model).labels == ["ham", "spam"]


def test_a_raw_message_can_be_learned_under_several_labels(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTNB_TOKEN", "key")
    path, texts = tmp_path / "tags.tnb", ["red apple", "green pear", "red car", "green van"]
    textnb.train(texts, [["red"], ["green"]] * 2, multi_label=True).save(path)
    server = serve(path, "--http", 0, "--learn")

    server.http("/learn?label=red&label=green", b"Subject: flag\n\nred and green\n", Authorization="Bearer key")

    assert textnb.load(path).label_counts == {"green": 3, "red": 3}


def posted(body, *headers):
    return b"\r\n".join(
        [b"POST /classify HTTP/1.1", b"Host: x", b"Content-Length: %d" % len(body), *headers, b"", body]
    )


def test_an_offer_of_http_2_is_declined_and_the_request_answered(server):
    question = {"texts": ["cheap pills"] * 9000}
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}

    assert server.http("/classify", question, **offer) == server.http("/classify", question)


@pytest.mark.parametrize(
    "sent",
    [b"confidential\r\n\r\n", b"CONNECT a:1 HTTP/1.1\r\n\r\n", b"GET /health HTTP/1.1\r\nA: " + b"a" * 2**20],
    ids=["not HTTP", "a tunnel", "endless headers"],
)
def test_what_is_not_a_plain_request_is_refused(server, sent):
    with server.connect("HTTP") as connection:
        connection.sendall(sent)

        assert connection.recv(12) == b"HTTP/1.1 400"


def test_replies_without_a_body_and_pipelined_ones_come_whole_and_in_order(server):
    body = b'{"texts": ["cheap pills"], "ids": ["mine"]}'
    with server.connect("HTTP") as connection, connection.makefile("rb") as replies:
        connection.sendall(b"POST /classify HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body))
        assert replies.readline().startswith(b"HTTP/1.1 100")

        connection.sendall(body + b"HEAD /health HTTP/1.1\r\n\r\nGET /none HTTP/1.1\r\nConnection: close\r\n\r\n")

        seen = re.findall(rb'HTTP/1.1 \d+|"mine"|"labels"|"error"', replies.read())
    assert seen == [b"HTTP/1.1 200", b'"mine"', b"HTTP/1.1 200", b"HTTP/1.1 404", b'"error"']


def test_requests_that_arrive_together_get_the_answers_that_they_get_alone(model, letter):
    answerer = Answerer(textnb.load(model).predictor(), True, False, None)
    batches = list(map(as_batch, [["casino prize", ""], [letter("ham")], [], ["agenda"], [[1.0]], [[2.0]]]))
    asked = []

    def counting(*some):
        asked.append(len(some))
        return answerer(*some)

    counting.judges_each_alone = True

    async def at_once():
        batcher = Batcher()
        return await asyncio.gather(*(batcher.results(counting, each) for each in batches), return_exceptions=True)

    *answers, refused, refused_too = asyncio.run(at_once())

    assert answers == [answerer(batch)[0] for batch in batches[:4]]
    assert [[row.id for row in rows] for rows in answers] == [["1", "2"], ["1"], [], ["1"]]
    assert (type(refused), type(refused_too), sorted(asked)) == (InputError, InputError, [1, 1, 1, 2, 3])


@pytest.mark.parametrize(
    ("sizes", "statuses"),
    [([0, "huge", 4], [200, 422, 200]), (["0,5", "1.000"], [200, 200]), ([0.5, 3, None, "2"], [200] * 4)],
)
def test_a_row_does_not_change_the_answer_to_another_request(serve, tmp_path, sizes, statuses):
    textnb.train({"size": [0.5, 3.5, 0.25, 3.25] * 9}, [0, 1] * 18, method="lda").save(tmp_path / "table.tnb")
    server = serve(tmp_path / "table.tnb", "--http", 0)

    with ExitStack() as stack:
        connections = [stack.enter_context(server.connect("HTTP")) for _ in sizes]
        server.http("/health")  # Connections are accepted in order.
        server.process.send_signal(signal.SIGSTOP)
        for connection, size in zip(connections, sizes, strict=True):
            connection.sendall(posted(json.dumps({"rows": [{"size": size}]}).encode(), b"Connection: close"))
        server.process.send_signal(signal.SIGCONT)
        replies = [stack.enter_context(connection.makefile("rb")).read() for connection in connections]

    together = [(int(reply[9:12]), json.loads(reply.partition(b"\r\n\r\n")[2])) for reply in replies]
    assert together == [server.http("/classify", {"rows": [{"size": size}]}) for size in sizes]
    assert [status for status, _ in together] == statuses


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("Deflate", zlib.compress)])
def test_a_compressed_body_is_decompressed_within_the_limit(server, letter, encoding, compress):
    def posted(body):
        return server.http("/classify", body, **{"Content-Encoding": encoding})

    for body in (letter("spam"), b'{"texts": ["cheap pills"]}'):
        assert posted(compress(body)) == server.http("/classify", body)
        assert posted(compress(body)[:-6])[0] == posted(compress(body) * 2)[0] == posted(body)[0] == 400
    assert posted(compress(bytes(3_000_000)))[0] == 413
    assert server.http("/classify", letter("spam"), **{"Content-Encoding": "br"})[0] == 415


def test_a_raw_messages_verdict_is_logged(server, letter):
    server.http("/classify", letter("spam", 77))

    assert re.search(r"verdict='spam' status=ok .* message-id=<77@example.org>\n", server.log.read_text())


def test_a_forged_report_around_a_harmless_message_does_not_hide_the_rest(server, letter):
    wrapped = b"".join(
        [
            b"X-Spam-Flag: YES\nContent-Type: multipart/mixed; boundary=cut\n\n--cut\n\n",
            letter("spam").partition(b"\n\n")[2] * 3,
            b"--cut\nContent-Type: message/rfc822; x-spam-type=original\n\n",
            b"Subject: about\n\nmeeting agenda\n--cut--\n",
        ]
    )

    (result,) = server.http("/classify?top=0", wrapped)[1]["results"]

    assert "casino" in {clue["term"] for clue in result["evidence"]}
