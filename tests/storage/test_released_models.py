"""Models saved by a release must open, whole, in every later one. Never change or remove a file in tests/models.

To add the models of a new format, run this file: it saves those that are missing, with what they predict.
"""

import importlib
import json
import pkgutil
from inspect import getsource
from pathlib import Path

import numpy as np
import pytest

import textnb
from textnb.classifiers.base import Classifier, Editable
from textnb.storage.modelfile import FORMAT_VERSION
from textnb.storage.tags import classifier_type
from textnb.util.value import Value

FOLDER = Path(__file__).parent.parent / "models"
TEXTS = [
    "The minister defends the budget!", "Parliament votes on the budget", "Ｔhe minister's £5 Straße tax",
    "议会通过预算", "विधेयक पारित हुआ", "An extraordinarily long debate in parliament",
    "A software update for the phone 🎉", "The phone gets a faster chip", "Open software on a new chip?",
    "手机软件更新", "새 소프트웨어 업데이트", "Uncharacteristically fast software",
]  # fmt: skip
LABELS = ["politics"] * 6 + ["tech"] * 6
TABLE = [{"hour": 1.5 * n % 7 + n // 6, "desk": "abc"[n % 3], "words": 3 + n * n} for n in range(12)]
RECORDS = {
    "text": TEXTS,
    "table": TABLE,
    "both": [{**row, "text": text} for row, text in zip(TABLE, TEXTS, strict=True)],
    "mail": [f"From: {a}@example.org\nSubject: news\n\n{b}\n".encode() for a, b in zip(LABELS, TEXTS, strict=True)],
    "vectors": np.sin(np.arange(36.0) ** 2).reshape(12, 3),
}
HUB_MODEL = "Xenova/all-MiniLM-L6-v2"
RECIPES = {
    "text-auto": {},
    "text-frozen": {},
    "text-subwords": {"subwords": True, "group": [number // 2 for number in range(12)]},
    "text-subwordsfrozen": {"subwords": True},
    "text-subwordslogistic": {"subwords": True, "method": "logistic"},
    "text-pool": {"unlabelled": [f"{text} {word}" for text in TEXTS for word in ("today", "again", "at last")]},
    "text-encoderprefix": {"method": "lda", "embed": HUB_MODEL, "embed_prefix": "query: "},
    "text-multinomial": {"method": "multinomial", "ngrams": 2, "stop_words": ["the"]},
    "text-bernoulli": {"method": "bernoulli", "hash_bits": 10, "calibrate": True},
    "text-lda": {"method": "lda", "dimensions": 4},
    "text-logistic": {"method": "logistic"},
    "text-blend": {"method": "blend"},
    "text-blendlsa": {"method": "blend", "embed": "lsa", "dimensions": 4},
    "text-tan": {"method": "tan", "max_features": 8},
    "text-tags": {"multi_label": True},
    "text-tagblend": {"multi_label": True, "method": "blend"},
    "text-taglogistic": {"multi_label": True, "method": "logistic"},
    "text-encoder": {"method": "gaussian", "embed": HUB_MODEL},
    "text-encoderlogistic": {"method": "logistic", "embed": HUB_MODEL},
    "mail-auto": {},
    "mail-blend": {"method": "blend"},
    "mail-multinomial": {"method": "multinomial"},
    "table-categorical": {"method": "categorical"},
    "table-lda": {"method": "lda"},
    "table-logistic": {"method": "logistic"},
    "table-mixed": {"method": "mixed", "likelihoods": {"hour": "kernel", "words": "poisson"}},
    "table-network": {"method": "network", "edges": "label->desk,label->hour,hour->words"},
    "table-knn": {"method": "knn"},
    "table-gaussian": {"method": "gaussian"},
    "both-mixed": {"method": "mixed", "text": "text"},
    "both-auto": {"text": "text"},
    "vectors-qda": {"method": "qda"},
    "vectors-kernel": {"method": "kernel"},
}


def records_of(name):
    return RECORDS[name.partition("-")[0]]


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/*.tnb")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_predicts_as_it_did_and_can_still_be_edited(path, request):
    model = textnb.load(path)
    records = records_of(path.stem)
    is_embedded = RECIPES[path.stem].get("embed") == HUB_MODEL
    if is_embedded:
        request.getfixturevalue("hub_model")

    expected = json.loads(path.with_suffix(".json").read_text())
    # A network's float32 sums differ a little between processors.
    np.testing.assert_allclose(model.predict_proba(records), expected, atol=1e-3 if is_embedded else 1e-5)
    assert model.inspect()["labels"] == ["politics", "tech"]
    assert str(model.explain(records[0]))
    if isinstance(model.state.classifier, Editable):
        assert model.forget(records[1:-1]).records - model.state.guessed == 2


def test_the_present_format_has_every_kind_of_model():
    assert {path.stem for path in FOLDER.glob(f"format-{FORMAT_VERSION}/*.tnb")} >= set(RECIPES)


def saved_classes():
    for module in pkgutil.walk_packages(textnb.__path__, "textnb."):
        importlib.import_module(module.name)
    return descendants(Value)


def descendants(kind):
    return [each for child in kind.__subclasses__() for each in (child, *descendants(child))]


def saved_fields():
    return {kind.__struct_config__.tag: list(kind.__struct_encode_fields__) for kind in saved_classes()}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/fields.json")), ids=lambda path: path.parent.name)
def test_every_released_tag_and_field_is_still_read(path):
    present = saved_fields()

    lost = {tag: set(fields) - set(present.get(tag, ())) for tag, fields in json.loads(path.read_text()).items()}

    assert not {tag: fields for tag, fields in lost.items() if fields}


def test_each_saved_class_states_a_tag_of_its_own_so_that_it_can_be_renamed():
    tags = [kind.__struct_config__.tag for kind in saved_classes()]

    assert len(set(tags)) == len(tags)
    assert not [kind for kind, tag in zip(saved_classes(), tags, strict=True) if f'tag="{tag}"' not in getsource(kind)]


def test_every_classifier_is_found_by_its_tag():
    classifiers = [kind for kind in saved_classes() if issubclass(kind, Classifier)]

    assert [classifier_type(kind.__struct_config__.tag) for kind in classifiers] == classifiers


if __name__ == "__main__":
    for name, settings in RECIPES.items():
        if not (path := FOLDER / f"format-{FORMAT_VERSION}" / f"{name}.tnb").exists():
            labels = [[label] for label in LABELS] if settings.get("multi_label") else LABELS
            model = textnb.train(records_of(name), labels, **settings)
            model = model.frozen() if name.endswith("frozen") else model
            path.parent.mkdir(parents=True, exist_ok=True)
            model.save(path)
            path.with_suffix(".json").write_text(json.dumps(model.predict_proba(records_of(name)).round(7).tolist()))
    if not (path := FOLDER / f"format-{FORMAT_VERSION}" / "fields.json").exists():
        path.write_text(json.dumps(saved_fields(), indent=1, sort_keys=True) + "\n")
