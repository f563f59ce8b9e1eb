"""The recipes of docs/mail-servers.md, as they are printed there."""

import imaplib
import os
import re
import shutil
import smtplib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from server.mail_programs import Recipes, until

import textnb

FORGED = b"X-TextNB: Ham\nX-Spam-Status: forged\nx-spam-status: forged\nX-Spam-Flag: NO\nX-Spam-Score: forged\n"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="Postfix and Dovecot start only as root")


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as name:  # Unlike pytest's own, other accounts may enter it.
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture
def spamd(serve, folder, shared_model, program):
    program("spamc")
    (state := folder / "var" / "lib" / "textnb").mkdir(parents=True)
    return serve(shutil.copy(shared_model, state), "--spamd", 0, "--learn", "--users", state / "users")


@pytest.fixture
def recipes(folder, spamd):
    return Recipes(folder, spamd.ports["spamd"])


def delivered(folder, box, count=1):
    def messages():
        found = sorted((folder / "home" / box / "new").glob("*"))
        return len(found) >= count and [path.read_bytes() for path in found]

    return until(messages)


def lessons_of(folder, user):
    path = folder / "var" / "lib" / "textnb" / "users" / f"user-{user}.tnb"
    return textnb.load(path).label_counts if path.exists() else {}


@as_root
def test_postfix_rejects_spam_and_lets_in_ham_with_only_a_true_verdict(recipes, spamd, folder, letter):
    recipes.blocks["/etc/dovecot/textnb/file.sieve"] = "keep;"  # so that the headers are the milter's alone

    with (
        recipes.dovecot(),
        recipes.postfix_with_milter() as port,
        smtplib.SMTP("127.0.0.1", port, "client.test", 60) as smtp,
    ):

        def send(kind):
            smtp.sendmail("someone@example.org", "Ann@example.test", (FORGED + letter(kind)).replace(b"\n", b"\r\n"))

        with pytest.raises(smtplib.SMTPDataError, match="550"):
            send("spam")
        send("ham")
        (ham,) = delivered(folder, "ann/Maildir")
        spamd.stop()
        send("spam")
        (unjudged,) = set(delivered(folder, "ann/Maildir", 2)) - {ham}

    assert re.findall(rb"(?im)^x-[\w-]+: \w+", ham) == [b"X-Spam-Status: No", b"X-Spam-Checker-Version: textnb"]
    assert not re.search(rb"(?im)^x-", unjudged)
    assert "verdict=Spam" in spamd.log.read_text()
    assert spamd.log.read_text().count("user=ann ") == 2


@as_root
def test_postfix_marks_mail_through_a_content_filter_and_changes_nothing_else(recipes, spamd, folder, letter):
    recipes.blocks["/etc/dovecot/textnb/file.sieve"] = "keep;"
    ending = b".\nFrom here on\n..\n"
    postfix = recipes.postfix_with_content_filter()

    with recipes.dovecot(), postfix as port, smtplib.SMTP("127.0.0.1", port, "client.test", 60) as smtp:

        def send(sender, users, message):
            smtp.sendmail(sender, [f"{user}@example.test" for user in users], message.replace(b"\n", b"\r\n"))
            return [delivered(folder, f"{user}/Maildir")[0] for user in users]

        spam = send("someone@example.org", ["ann", "bob"], FORGED + letter("spam"))
        (bounce,) = send("", ["cy"], FORGED + letter("ham") + ending)
        spamd.stop()
        (unjudged,) = send("someone@example.org", ["di"], letter("spam"))

    assert all(b"X-Spam-Flag: YES" in copy and b"forged" not in copy for copy in spam)
    assert re.findall(rb"Return-Path: <>|X-TextNB: \w+|forged", bounce) == [b"Return-Path: <>", b"X-TextNB: Ham"]
    assert bounce.endswith(letter("ham").partition(b"\n\n")[2] + ending)
    assert not re.search(rb"(?im)^x-", unjudged)
    assert spamd.log.read_text().count("verdict=") == 2


@as_root
def test_dovecot_files_spam_and_learns_what_a_user_moves(recipes, spamd, folder, letter):
    with recipes.dovecot() as port, imaplib.IMAP4("127.0.0.1", port, 60) as imap:
        with smtplib.LMTP(str(folder / "lmtp"), local_hostname="client.test") as lmtp:
            for kind in ("spam", "ham"):
                lmtp.sendmail(
                    "someone@example.org", "ann@example.test", (FORGED + letter(kind)).replace(b"\n", b"\r\n")
                )
        (junk,), (ham,) = delivered(folder, "ann/Maildir/.Junk"), delivered(folder, "ann/Maildir")
        assert (b"X-TextNB: Spam" in junk, b"X-TextNB: Ham" in ham, b"forged" in junk + ham) == (True, True, False)
        imap.login("ann", "sesame")
        imap.create("Trash")

        def move(source, target):
            imap.select(source)
            assert imap.xatom("MOVE", "*", target)[0] == "OK"
            return lessons_of(folder, "ann")

        assert move("INBOX", "Junk") == {"spam": 1}
        assert move("Junk", "INBOX") == {"ham": 1}
        assert move("Junk", "Trash") == {"ham": 1}


def test_old_mail_is_forgotten_or_left_out_of_a_new_model(recipes, spamd, folder, letter):
    for number, (kind, days) in enumerate([("spam", 400), ("spam", 401), ("spam", 9), ("ham", 400), ("ham", 9)]):
        path = folder / "home/ann/Maildir" / (".Junk" * (kind == "spam")) / "cur" / f"{number}.host,S=1:2,S"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(letter(kind, number))
        os.utime(path, (0, time.time() - days * 86400))
        if number:
            spamd.tell(b"ann", kind, letter(kind, number))
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    for name in ("Forget ann's junk of over a year ago", "Rebuild the shared model from the last year"):
        subprocess.run(["sh", "-ec", recipes.blocks[name]], env=environment, check=True)

    assert lessons_of(folder, "ann") == {"ham": 2, "spam": 1}
    spamd.until(lambda: "which has 2 records" in spamd.log.read_text())
