import struct
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xxhash
from hypothesis import given, settings
from hypothesis import strategies as st

import textnb
from textnb.errors import ModelError
from textnb.storage import modelfile

TEXTNB = [sys.executable, "-m", "textnb"]


@pytest.fixture
def path(tmp_path):
    textnb.train(["red apple", "green pear", "red plum"], ["a", "b", "a"]).save(tmp_path / "m.tnb")
    return tmp_path / "m.tnb"


@pytest.mark.parametrize("labels", [["x", "y"], [10, 9], [False, True], [0.5, 2.0], ["007", "7"]])
def test_a_saved_model_predicts_the_same_with_labels_of_the_same_type(tmp_path, labels):
    model = textnb.train(["red apple", "green pear"], labels)

    model.save(tmp_path / "m.tnb")

    loaded = textnb.load(tmp_path / "m.tnb")
    assert [(label, type(label)) for label in loaded.predict(["red", "pear"])] == [
        (label, type(label)) for label in labels
    ]
    assert (loaded.predict_proba(["red"]) == model.predict_proba(["red"])).all()


def test_every_cut_and_every_flipped_byte_is_named(path):
    whole = path.read_bytes()
    for place in [*range(60), *range(60, len(whole), 37), len(whole) - 1]:
        path.write_bytes(whole[:place])
        with pytest.raises(ModelError, match="cut short"):
            textnb.load(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x40]) + whole[place + 1 :])
        with pytest.raises(ModelError, match="damaged"):
            textnb.load(path)


@pytest.mark.parametrize("version", ["FORMAT_VERSION", "TOKENIZER_VERSION"])
def test_a_newer_model_is_refused(path, monkeypatch, version):
    model = textnb.load(path)
    with monkeypatch.context() as future:
        future.setattr(modelfile, version, 99)
        model.save(path)

    with pytest.raises(ModelError, match="newer"):
        textnb.load(path)


def test_a_claimed_size_is_checked_before_memory_is_taken(path):
    preamble = path.read_bytes()[:24] + struct.pack("<Q", 2**60)
    path.write_bytes(preamble + xxhash.xxh3_64_digest(preamble))

    with pytest.raises(ModelError, match="cut short"):
        textnb.load(path)


def test_mutations_under_a_correct_checksum_raise_only_our_errors(path):
    whole = path.read_bytes()[:-8]

    @settings(max_examples=500)
    @given(st.dictionaries(st.integers(40, len(whole) - 1), st.integers(0, 255), min_size=1, max_size=3))
    def check(changes):
        content = bytes(changes.get(place, byte) for place, byte in enumerate(whole))
        path.write_bytes(content + xxhash.xxh3_64_digest(content))
        try:
            assert isinstance(textnb.load(path), textnb.Model)
        except ModelError as error:
            assert "damaged" in str(error)

    check()


def test_a_dropped_model_frees_its_file_at_once(path):
    model = textnb.load(path)
    model.predict(["red"])
    content = weakref.ref(model.state.class_counts.base)

    del model

    assert content() is None


def test_saving_keeps_permissions_and_links(path):
    path.chmod(0o640)
    link = path.with_name("link.tnb")
    link.symlink_to(path)

    with textnb.updating(link) as model:
        model.learn(["blue fig"], ["c"])

    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o640
    assert textnb.load(path).labels == ["a", "b", "c"]
    assert sorted(child.name for child in path.parent.iterdir()) == ["link.tnb", "m.tnb"]


@pytest.mark.parametrize(
    "mishap",
    [
        "os.fsync = lambda _: os.kill(os.getpid(), 9)",
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))",  # as a full disk would
    ],
)
def test_a_kill_or_a_full_disk_leaves_the_previous_model(path, corpora, mishap):
    before = path.read_bytes()
    script = f"import os, resource, textnb.cli; {mishap}; textnb.cli.main()"

    result = subprocess.run(
        [sys.executable, "-B", "-c", script, "learn", "-m", path, corpora / "news/test.csv"], capture_output=True
    )

    assert result.returncode == -9 or (result.returncode == 1 and b"m.tnb: File too large" in result.stderr)
    assert path.read_bytes() == before


@pytest.mark.parametrize("exists", [True, False])
def test_concurrent_learners_lose_nothing_and_readers_see_whole_models(path, exists):
    if not exists:
        path.unlink()

    def learn(number):
        command = [*TEXTNB, "learn", "-m", path, "--input-format", "lines", f"n{number}=-"]
        subprocess.run(command, input=f"word{number}\n".encode(), check=True, capture_output=True)
        return textnb.load(path).records

    with ThreadPoolExecutor(8) as pool:
        seen = list(pool.map(learn, range(8)))

    assert max(seen) == 8 + 3 * exists
    assert textnb.load(path).predict([f"word{n}" for n in range(8)]) == [f"n{n}" for n in range(8)]
    assert np.isfinite(textnb.load(path).predict_proba(["word1 word2"])).all()
