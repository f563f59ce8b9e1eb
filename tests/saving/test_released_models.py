"""Models saved by a release must open, whole, in every later one. Never change or remove a file in tests/models.

To add the models of a new format, run this file: it saves those that are missing, with what they predict.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import textnb
from textnb.methods.base import Editable
from textnb.modelfile import FORMAT_VERSION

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
RECIPES = {
    "text-auto": {},
    "text-frozen": {},
    "text-multinomial": {"method": "multinomial", "ngrams": 2, "stop_words": ["the"]},
    "text-bernoulli": {"method": "bernoulli", "hash_bits": 10, "calibrate": True},
    "text-lda": {"method": "lda", "dimensions": 4},
    "text-logistic": {"method": "logistic"},
    "text-blend": {"method": "blend"},
    "text-blendlsa": {"method": "blend", "embed": "lsa", "dimensions": 4},
    "text-tan": {"method": "tan", "max_features": 8},
    "text-tags": {"multi_label": True},
    "text-tagblend": {"multi_label": True, "method": "blend"},
    "mail-auto": {},
    "table-mixed": {"method": "mixed", "likelihoods": {"hour": "kernel", "words": "poisson"}},
    "table-network": {"method": "network", "edges": "label->desk,label->hour,hour->words"},
    "table-knn": {"method": "knn"},
    "table-gaussian": {"method": "gaussian"},
    "both-mixed": {"method": "mixed", "text": "text"},
    "vectors-qda": {"method": "qda"},
    "vectors-kernel": {"method": "kernel"},
}


def records_of(name):
    return RECORDS[name.partition("-")[0]]


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/*.tnb")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_predicts_as_it_did_and_can_still_be_edited(path):
    model, records = textnb.load(path), records_of(path.stem)

    expected = json.loads(path.with_suffix(".json").read_text())
    np.testing.assert_allclose(model.predict_proba(records), expected, atol=1e-5)
    assert model.inspect()["labels"] == ["politics", "tech"]
    assert str(model.explain(records[0]))
    if isinstance(model.state.scorer, Editable):
        assert model.forget(records[1:-1]).records == 2


def test_the_present_format_has_every_kind_of_model():
    assert {path.stem for path in FOLDER.glob(f"format-{FORMAT_VERSION}/*.tnb")} >= set(RECIPES)


if __name__ == "__main__":
    for name, settings in RECIPES.items():
        if not (path := FOLDER / f"format-{FORMAT_VERSION}" / f"{name}.tnb").exists():
            labels = [[label] for label in LABELS] if settings.get("multi_label") else LABELS
            model = textnb.train(records_of(name), labels, **settings)
            model = model.frozen() if name.endswith("frozen") else model
            path.parent.mkdir(parents=True, exist_ok=True)
            model.save(path)
            path.with_suffix(".json").write_text(json.dumps(model.predict_proba(records_of(name)).round(7).tolist()))
