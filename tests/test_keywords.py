"""The Python API is typed, documented, and refuses a keyword that it does not know."""

import doctest
import inspect
import subprocess
import sys

import pytest

import textnb
from textnb.decide.policy import Policy
from textnb.keywords import DecisionOptions, TrainOptions
from textnb.settings import Settings

FUNCTIONS = ["train", "load", "merge", "updating", "read", "evaluate", "make_report", "Model"]


def test_the_typed_keywords_are_the_settings_and_the_policy():
    assert set(TrainOptions.__annotations__) == set(Settings.__struct_fields__)
    assert set(DecisionOptions.__annotations__) == set(Policy.__struct_fields__)


def test_a_misspelled_keyword_is_an_error_that_names_the_right_one(news):
    with pytest.raises(textnb.TextNBError, match="no setting 'metod'; did you mean 'method'"):
        textnb.train(*news, metod="lda")
    with pytest.raises(textnb.TextNBError, match="did you mean 'min_confidence'"):
        textnb.train(*news).predict(["a"], min_confidance=0.9)


def test_mypy_rejects_a_misspelled_keyword(corpora):
    program = (
        "import textnb\n"
        "model = textnb.train(['a'], ['b'], method='lda')\n"
        "textnb.train(['a'], ['b'], metod='lda')\n"
        "model.predict(['a'], treshold=0.5)\n"
    )
    command = [sys.executable, "-m", "mypy", "--config-file=", "--follow-imports=silent", "-c", program]

    printed = subprocess.run(command, cwd=corpora.parent, capture_output=True, text=True).stdout

    assert [line.split(":")[1] for line in printed.splitlines() if ": error: Unexpected keyword" in line] == ["3", "4"]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_public_call_documents_its_parameters_with_an_example_that_runs(name, tmp_path, monkeypatch, corpora):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpora").symlink_to(corpora)
    text = inspect.getdoc(getattr(textnb, name))

    failed, attempted = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, name, None, 0))

    assert "Args:" in text
    assert attempted
    assert not failed


def test_score_is_the_accuracy(news):
    texts, labels = news
    model = textnb.train(texts[::2], labels[::2])
    right = sum(map(str.__eq__, model.predict(texts[1::2]), labels[1::2]))

    assert model.score(texts[1::2], labels[1::2]) == right / len(texts[1::2])
