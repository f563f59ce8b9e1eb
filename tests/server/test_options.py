"""What a request to /classify may ask for, and the figures at /metrics."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

import textnb
from textnb.decide.policy import Policy

COSTS = {f"c{truth}": {**{f"c{n}": 9 * (n != truth) for n in range(3)}, "ask": 1} for truth in range(3)}


@pytest.fixture(scope="module")
def path(topics, tmp_path_factory):
    saved = tmp_path_factory.mktemp("topics") / "topics.tnb"
    textnb.train(*topics(1500)).save(saved)
    return saved


@pytest.fixture(scope="module")
def texts(topics):
    return topics(150, shares=(8, 1, 1), seed=1)[0]


def decided(predictions):
    return list(zip(predictions.labels, predictions.status, predictions.probability.round(4), strict=True))


def answered(reply):
    return [(row["label"], row["status"], pytest.approx(row["probability"], abs=1e-4)) for row in reply[1]["results"]]


def test_each_decision_option_does_what_it_does_in_python_whatever_else_is_asked_meanwhile(serve, path, texts):
    server, model = serve(path, "--http", 0), textnb.load(path)
    policies = [
        {"costs": COSTS},
        {"positive": "c1", "threshold": 0.01},
        {"positive": "c1", "max_fpr": 0.3},
        {"positive": "c1", "spam_cutoff": 0.9, "ham_cutoff": 0.1},
        {"min_confidence": 0.9},
        {"target_accuracy": 0.98},
        {"unfamiliar_rate": 0.3},
        {"priors": {"c0": 0.01}},
        {"priors": "estimate"},
    ]
    asked = [(some, policy) for policy in [*policies, {}] for some in (texts[:100], texts[100:])]

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda pair: server.http("/classify", {"texts": pair[0], **pair[1]}), asked))

    assert {name for policy in policies for name in policy} == set(Policy.__struct_fields__)
    assert list(map(answered, replies)) == [decided(model.classify(some, **policy)) for some, policy in asked]
    assert replies.count(replies[-2]) == 1


def test_a_requests_options_prevail_over_the_servers_and_keep_the_rest(serve, path, texts):
    server = serve(path, "--http", 0, "--positive", "c1", "--threshold", 0.01, "--min-confidence", 0.9)
    model = textnb.load(path)

    by_url = server.http("/classify?min_confidence=0.5", {"texts": texts})
    by_costs = server.http("/classify", {"texts": texts, "costs": COSTS})

    assert answered(by_url) == decided(model.classify(texts, positive="c1", threshold=0.01, min_confidence=0.5))
    assert answered(by_costs) == decided(model.classify(texts, positive="c1", costs=COSTS, min_confidence=0.9))


def test_ids_come_back_and_top_bounds_the_evidence(server, shared_model):
    text = "cheap pills winner casino offer click prize free viagra loan bargain million"

    def results(**options):
        return server.http("/classify", {"texts": [text, text], **options})[1]["results"]

    assert [row["id"] for row in results(ids=["a", 7])] == ["a", 7]
    everything = len(textnb.load(shared_model).explain(text, top=None).evidence)
    assert [len(results(top=top)[0]["evidence"]) for top in (2, 0)] == [2, everything]


def samples(server):
    families = text_string_to_metric_families(server.http("/metrics")[1].decode())
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_count_both_protocols(serve, model, letter):
    server = serve(model, "--http", 0, "--spamd", 0, "--learn")

    server.http("/classify", letter("spam"))
    server.verdict(b"ann", letter("spam"))
    server.tell(b"ann", "ham", letter("ham"))
    server.raw(b"nonsense\r\n")
    for number in range(3):
        server.http(f"/elsewhere/{number}")

    figures = samples(server)
    assert {key[1:]: value for key, value in figures.items() if key[0] == "textnb_requests_total"} == {
        ("200", "/classify", "http"): 1,
        ("404", "unknown", "http"): 3,
        ("0", "SYMBOLS", "spamd"): 1,
        ("0", "TELL", "spamd"): 1,
        ("76", "unknown", "spamd"): 1,
    }
    assert figures["textnb_predictions_total", "spam", "ok"] == 2
    assert figures["textnb_request_seconds_count", "/classify", "http"] == 1
    assert (figures["textnb_learned_records_total",], figures["textnb_model_records",]) == (1, 31)
    assert figures["textnb_model_info", model.read_bytes()[-8:].hex()] == 1


def test_many_labels_do_not_make_as_many_series(serve, tmp_path):
    words = [f"w{number}" for number in range(400)]
    textnb.train(words * 2, words * 2, method="multinomial").save(tmp_path / "many.tnb")
    server = serve(tmp_path / "many.tnb", "--http", 0)

    server.http("/classify", {"texts": words})

    counts = [value for key, value in samples(server).items() if key[0] == "textnb_predictions_total"]
    assert (sum(counts), len(counts)) == (400, 201)
