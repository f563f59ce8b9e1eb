import json
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save

import textnb
from textnb.errors import ModelError, SettingError
from textnb.features.embeddings import hub
from textnb.features.embeddings.cache import VectorCache, cache_path
from textnb.features.embeddings.onnx import OnnxNetwork
from textnb.features.embeddings.pretrained import Encoder

WORDS = ["[UNK]", "red", "green", "blue", "query"]
TABLE = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)
MANY = [" ".join(["red", "green", "blue"][: 1 + n % 3] * (1 + n // 3)) for n in range(21)]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTNB_CACHE", str(tmp_path / "cache"))


def make_model(folder, table=TABLE, output="last_hidden_state", **settings):
    """Write a model whose token vectors are rows of a table. Each setting is a JSON file."""
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], [output])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["texts", "tokens", 3])],
        [numpy_helper.from_array(table, "table")],
    )
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), folder / "model.onnx")
    vocabulary = {"type": "WordLevel", "vocab": {word: i for i, word in enumerate(WORDS)}, "unk_token": "[UNK]"}
    settings["tokenizer"] = {"version": "1.0", "model": vocabulary, "pre_tokenizer": {"type": "Whitespace"}}
    for name, content in settings.items():
        (folder / f"{name.replace('pooling', '1_Pooling/config')}.json").write_text(json.dumps(content))
    return str(folder)


def modules(*kinds):
    return [{"type": f"sentence_transformers.models.{kind}", "path": f"{i}_{kind}"} for i, kind in enumerate(kinds)]


@pytest.mark.parametrize(
    ("pooling", "expected"),
    [
        ({"pooling_mode_mean_tokens": True}, TABLE[1:4].mean(axis=0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, TABLE[1]),
        ({"pooling_mode_max_tokens": True}, TABLE[1:4].max(axis=0)),
        ({"pooling_mode": "lasttoken"}, TABLE[3]),
        ({"pooling_mode": "weightedmean"}, [1, 2, 3] @ TABLE[1:4] / 6),
    ],
)
def test_the_models_own_pooling_is_used(tmp_path, pooling, expected):
    encoder = Encoder.find(make_model(tmp_path, modules=modules("Transformer", "Pooling"), pooling=pooling))

    np.testing.assert_allclose(encoder.embed(["red green blue", "blue " * 9])[0], expected, rtol=1e-5)


def test_the_models_own_length_limit_case_prompt_and_normalisation_are_used(tmp_path):
    folder = make_model(
        tmp_path,
        modules=modules("Transformer", "Pooling", "Normalize"),
        sentence_bert_config={"max_seq_length": 3, "do_lower_case": True},
        config_sentence_transformers={"prompts": {"q": "query "}, "default_prompt_name": "q"},
    )
    total = TABLE[[4, 1, 2]].sum(axis=0)

    np.testing.assert_allclose(Encoder.find(folder).embed(["RED green blue"])[0], total / np.linalg.norm(total), 1e-5)


def test_a_prefix_goes_before_each_text_and_is_kept_in_the_model(tmp_path):
    folder = make_model(tmp_path / "network")
    labels = [text.count("blue") > 0 for text in MANY]
    textnb.train(MANY, labels, method="lda", embed=folder, embed_prefix="query ").save(tmp_path / "m.tnb")
    by_hand = textnb.train(["query " + text for text in MANY], labels, method="lda", embed=folder)

    kept = textnb.load(tmp_path / "m.tnb").state.classifier.embedding.text

    expected = by_hand.state.classifier.embedding.text.embed(["query " + text for text in MANY])
    np.testing.assert_allclose(kept.embed(MANY), expected, atol=1e-6)
    assert not np.allclose(Encoder.find(folder).embed(MANY), expected)


def test_a_prefix_without_a_pretrained_model_is_refused():
    with pytest.raises(SettingError, match="--embed-prefix"):
        textnb.train(["red", "blue"], ["a", "b"], method="lda", embed_prefix="query: ")


def test_a_folder_takes_the_settings_of_its_cards_base_model_and_works_without_them(tmp_path, monkeypatch, caplog):
    make_model(tmp_path / "base", sentence_bert_config={"max_seq_length": 7})
    folder = make_model(tmp_path / "export")
    (tmp_path / "export" / "README.md").write_text("---\nbase_model: maker/base\n---\n")
    monkeypatch.setattr(hub, "download", lambda name, *_, **__: tmp_path / name.removeprefix("maker/"))
    assert Encoder.find(folder).recipe.max_tokens == 7

    def offline(*_, **__):
        raise ModelError("cannot get")

    monkeypatch.setattr(hub, "download", offline)
    assert Encoder.find(folder).recipe.max_tokens == 512
    assert "cannot be reached" in caplog.text


def test_awkward_texts_get_a_row_each(tmp_path):
    encoder = Encoder.find(make_model(tmp_path))

    assert np.isfinite(vectors := encoder.embed(["", "\ud800", "red", "red"])).all()
    assert vectors.shape == (4, 3)
    assert encoder.embed([]).shape == (0, 3)


@pytest.mark.parametrize("settings", [{"output": "logits"}, {"modules": modules("Transformer", "Pooling", "Dense")}])
def test_a_network_that_does_not_give_the_embedding_is_refused(tmp_path, settings):
    with pytest.raises(ModelError, match="not the model's sentence embedding"):
        Encoder.find(make_model(tmp_path, **settings)).embed(["red"])


def test_a_folder_without_a_usable_network_is_refused(tmp_path):
    with pytest.raises(ModelError, match="ONNX export"):
        Encoder.find(str(tmp_path))
    make_model(tmp_path)
    (tmp_path / "model.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(ModelError, match=r"cannot use .*model\.onnx"):
        Encoder.find(str(tmp_path)).embed(["red"])


def test_another_revision_is_refused_even_for_cached_texts(tmp_path):
    recorded = Encoder.find(make_model(tmp_path))
    before = Encoder.find(str(tmp_path)).embed(MANY)
    make_model(tmp_path, table=-TABLE)

    with pytest.raises(ModelError, match="another revision"):
        recorded.embed(MANY)
    np.testing.assert_allclose(Encoder.find(str(tmp_path)).embed(MANY), -before)


def test_a_moved_folder_can_be_pointed_to(tmp_path, monkeypatch):
    encoder = Encoder.find(make_model(tmp_path / "old"))
    shutil.move(tmp_path / "old", tmp_path / "new")
    with pytest.raises(ModelError, match="TEXTNB_EMBED_FOLDER"):
        encoder.embed(["red"])

    monkeypatch.setenv("TEXTNB_EMBED_FOLDER", str(tmp_path / "new"))

    np.testing.assert_allclose(encoder.embed(["red"])[0], TABLE[1] / np.linalg.norm(TABLE[1]), rtol=1e-6)


def test_cached_texts_are_not_embedded_again_and_stay_private(tmp_path, monkeypatch):
    encoder = Encoder.find(make_model(tmp_path))
    first = encoder.embed(MANY)
    monkeypatch.delattr(OnnxNetwork, "run")

    np.testing.assert_array_equal(encoder.embed(MANY[::-1]), first[::-1])
    assert stat.S_IMODE(cache_path().stat().st_mode) == 0o600
    assert b"green" not in cache_path().read_bytes()


def test_a_single_message_leaves_nothing_on_disk(tmp_path):
    Encoder.find(make_model(tmp_path)).embed(["red"])

    assert not cache_path().exists()


def test_a_damaged_cache_is_done_without(tmp_path, caplog):
    encoder = Encoder.find(make_model(tmp_path))
    expected = encoder.embed(MANY)
    cache_path().write_bytes(b"not a database" * 100)

    np.testing.assert_array_equal(encoder.embed(MANY), expected)
    assert str(cache_path()) in caplog.text


def test_the_cache_drops_its_oldest_vectors_to_stay_small():
    with VectorCache(most_bytes=200_000) as cache:
        for start in range(0, 1000, 50):
            cache.put({b"%d" % n: np.full(200, n) for n in range(start, start + 50)})

        assert list(cache.get([b"0", b"999"])) == [b"999"]
    assert cache_path().stat().st_size < 300_000


def test_writers_at_once_lose_nothing():
    def write(writer):
        for n in range(5):
            with VectorCache() as cache:
                cache.put({bytes([writer, n]): np.ones(4), b"shared": np.ones(4)})

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))

    with VectorCache() as cache:
        assert len(cache.get([bytes([writer, n]) for writer in range(6) for n in range(5)])) == 30


@pytest.mark.parametrize("weights", ["", "/onnx/model_quantized.onnx"])
def test_a_hub_model_gives_its_published_vectors_whatever_else_is_in_the_batch(weights):
    try:
        encoder = Encoder.find(f"Xenova/all-MiniLM-L6-v2{weights}")
    except ModelError as error:
        if "cannot get" not in str(error):
            raise
        pytest.skip("the Hugging Face hub cannot be reached")

    together = encoder.embed(["This is an example sentence", "Each sentence is converted", "a b c d e", "long " * 900])

    # The first values printed on the model's card, which come from the quantized network.
    np.testing.assert_allclose(together[0, :2], [0.0459, 0.0733], atol=0.03)
    np.testing.assert_allclose(encoder.embed(["This is an example sentence"])[0], together[0], atol=1e-6)
    assert (len(encoder.revision), encoder.recipe.max_tokens) == (40, 256)
    folder = hub.cached_folder(encoder.source, encoder.revision, encoder.weights)
    as_folder = Encoder.find(str(folder / encoder.weights))
    np.testing.assert_allclose(as_folder.embed(["long " * 900])[0], together[3], atol=1e-6)
