import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import textnb

OURS = re.compile(rb"(?m)^X-TextNB: (\w+), probability=([01]\.\d{4})\r?\n")
MANUAL = Path(__file__).parents[2] / "docs" / "mail.md"


@pytest.mark.parametrize(("kind", "word", "code"), [("spam", b"Spam", 0), ("ham", b"Ham", 1), ("mixed", b"Unsure", 2)])
def test_the_verdict_is_in_the_header_and_on_request_in_the_exit_code(cli, model, letter, kind, word, code):
    result = cli("filter", "-m", model, input=letter(kind))

    ((verdict, probability),) = OURS.findall(result.stdout_bytes)
    assert (verdict, result.exit_code) == (word, 0)
    assert float(probability) == pytest.approx(textnb.load(model).predict_proba([letter(kind)])[0, 1], abs=1e-4)
    assert cli("filter", "-m", model, "--exit-code", input=letter(kind)).exit_code == code


@pytest.mark.parametrize(
    "message",
    [
        b"",
        b"no header at all",
        b"From a@example.org Mon Jan  1 10:00:00 2024\r\nTo: b\r\n\r\nnul \0 \xff\r\nFrom here\r\nno final newline",
        b"Content-Type: text/plain; charset=bogus\nContent-Transfer-Encoding: base64\n\n!!broken=base64\xe9\n",
        b"".join(b"Content-Type: multipart/mixed; boundary=%dx\n\n--%dx\n" % (n, n) for n in range(2000)),
        b"To: b\n\n" + b"a huge body\n" * 400_000,
        b"To: b\n" * 400_000 + b"\nhuge headers\n",
    ],
    ids=["empty", "headless", "awkward bytes", "broken", "nested", "huge body", "huge headers"],
)
def test_any_message_gets_a_verdict_and_is_otherwise_unchanged(cli, model, message):
    result = cli("filter", "-m", model, input=message)

    assert result.exit_code == 0
    assert OURS.subn(b"", result.stdout_bytes) == (message, 1)


@pytest.mark.parametrize("padding", [0, 300_000])
def test_a_forged_verdict_is_removed_however_late_it_comes(cli, model, letter, padding):
    message = letter("spam").replace(b"\n\n", b"\n" + b"X-Pad: 1\n" * padding + b"x-textnb:\n Ham\n\n")

    assert cli("filter", "-m", model, input=message).stdout_bytes.lower().count(b"x-textnb") == 1


def test_options_rename_the_header_and_move_the_cutoffs(cli, model, letter):
    options = "--header", "X-Bogosity", "--spam-cutoff", 0.01, "--ham-cutoff", 0.001

    output = cli("filter", "-m", model, *options, input=b"X-Bogosity: Ham\n" + letter("mixed")).stdout_bytes

    assert re.findall(rb"X-[\w-]+: \w+", output) == [b"X-Bogosity: Spam"]
    assert b": Ham," in cli("filter", "-m", model, "--ham-cutoff", 0.98, input=letter("mixed")).stdout_bytes


def test_a_model_of_other_labels_writes_its_label_on_one_line(cli, training, letter, tmp_path):
    names = {"spam": "offers", "ham": "work\nBcc: eve"}
    textnb.train(training[0], [names[label] for label in training[1]]).save(tmp_path / "folders.tnb")

    def filtered(kind, *options):
        return cli("filter", "-m", tmp_path / "folders.tnb", "--exit-code", *options, input=letter(kind))

    assert b"\nX-TextNB: work\\nBcc: eve, probability=" in filtered("ham").stdout_bytes
    assert b"\nX-TextNB: offers, probability=" in filtered("spam").stdout_bytes
    assert (filtered("spam").exit_code, filtered("spam", "--positive", "offers").exit_code) == (1, 0)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("-m absent.tnb", "absent.tnb"),
        ("-m damaged.tnb", "damaged"),
        ("-m .", "directory"),
        ("", "Missing option"),
        ("-m mail.tnb --bogus", "--bogus"),
        ("-m mail.tnb --spam-cutoff 99", "probability"),
        ("-m mail.tnb --header Subject", "sender"),
        ("-m mail.tnb --header a:b", "colon"),
    ],
)
def test_after_any_error_the_message_comes_out_whole(cli, model, letter, monkeypatch, options, reason):
    monkeypatch.chdir(model.parent)
    Path("damaged.tnb").write_bytes(model.read_bytes()[:-1] + b"?")
    message = letter("spam") + b"more\n" * 500_000

    result = cli("filter", *options.split(), input=message)

    assert (result.exit_code, result.stdout_bytes == message) == (3, True)
    assert reason in result.stderr


def test_the_message_survives_a_broken_installation(model, letter, tmp_path):
    (tmp_path / "numpy.py").write_text("raise ImportError('broken')")
    command = [sys.executable, "-m", "textnb", "filter", "-m", model]

    result = subprocess.run(command, input=letter("spam"), capture_output=True, cwd=tmp_path)

    assert (result.returncode, result.stdout) == (3, letter("spam"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_failure_to_write_is_an_error(model, letter):
    command = [sys.executable, "-m", "textnb", "filter", "-m", model]
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run(command, input=letter("spam"), stdout=full, env={**os.environ, "PYTHONUNBUFFERED": ""})

    assert result.returncode == 3


@pytest.mark.parametrize(("agent", "option"), [("procmail", "-m"), ("maildrop", "-V0")])
def test_the_manuals_recipe_files_spam_and_loses_nothing(program, model, letter, agent, option):
    home, recipe = model.parent, re.search(f"```{agent}\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    (home / "rules").write_text(f'HOME="{home}"\nPATH="{Path(sys.executable).parent}:/usr/bin:/bin"\n{recipe}')
    (home / "rules").chmod(0o600)
    for folder in ("cur", "new", "tmp"):
        (home / "Maildir" / folder).mkdir(parents=True)
        (home / "Maildir" / ".Junk" / folder).mkdir(parents=True)

    def deliver(message):
        subprocess.run([program(agent), option, home / "rules"], input=message, check=True, timeout=60)

    def delivered(folder):
        return sorted(OURS.sub(b"", path.read_bytes()).strip() for path in (home / folder / "new").iterdir())

    deliver(b"X-TextNB: Ham\n" + letter("spam"))
    deliver(letter("ham"))
    model.unlink()
    deliver(letter("spam", 2000))

    assert delivered("Maildir/.Junk") == [letter("spam").strip()]
    assert delivered("Maildir") == [letter("ham").strip(), letter("spam", 2000).strip()]


def test_a_byte_order_mark_changes_neither_the_verdict_nor_its_place(cli, model, letter):
    mark, message = b"\xef\xbb\xbf", letter("spam")

    marked, plain = (cli("filter", "-m", model, input=start + message).stdout_bytes for start in (mark, b""))

    assert marked == mark + plain
