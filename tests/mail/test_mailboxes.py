import bz2
import gzip
import mailbox

import pytest

import textnb
from textnb.mail.records import message_records
from textnb.readers import limits
from textnb.readers.mbox import looks_like_mail
from textnb.readers.open import read

BODY = b"Dear all,\n\nFrom now on we meet at 10:30\nAgenda: none\n\nFrom a@example.org I heard:\nRe: nothing\n"
MESSAGES = [b"From: a@example.org\nSubject: note %d\n\n%b%b" % (n, BODY, b"more words\n" * n) for n in range(60)]
DIGESTS = message_records(MESSAGES).digests.tolist()
ENVELOPE = b"From a@example.org Mon Jan  1 10:00:00 2024\n"


def digests(path, **options):
    dataset = read(path, labels="ignored", **options)
    assert dataset.mail
    batch = dataset.collect()
    return batch.digests.tolist() if len(batch) else []


@pytest.mark.parametrize("part_bytes", [300, 1001, 1 << 20])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lambda data: data.replace(b"\n", b"\r\n")])
def test_an_mbox_gives_the_messages_put_in_however_it_is_cut(tmp_path, monkeypatch, part_bytes, pack):
    monkeypatch.setattr(limits, "PART_BYTES", part_bytes)
    box = mailbox.mbox(tmp_path / "Inbox")
    for message in MESSAGES:
        box.add(message)
    box.close()
    (tmp_path / "saved").write_bytes(pack((tmp_path / "Inbox").read_bytes()))

    assert digests(tmp_path / "saved") == DIGESTS


@pytest.mark.parametrize(
    "envelope",
    [
        ENVELOPE,
        b"From - Mon Jan 01 10:00:00 2024\n",
        b"From 1545668983435175434@xxx Fri Sep 16 22:26:51 +0000 2016\n",
        b"From ann at example.org  Mon Jan  1 10:00:00 2024\n",
        b"From MAILER-DAEMON\n",
        b"From \r\n",
        b"From a@example.org Sat Apr 12 2025 15:59:28\n",
        ENVELOPE + b">From - Sat Apr 12 2025 15:59:28\n",
    ],
)
def test_envelopes_part_messages_and_unquoted_body_lines_do_not(tmp_path, envelope):
    (tmp_path / "box").write_bytes(b"".join(envelope + message + b"\n" for message in MESSAGES))

    assert digests(tmp_path / "box") == DIGESTS


@pytest.mark.parametrize(("name", "start"), [("message", b""), ("message.eml", b""), ("message.eml", ENVELOPE)])
def test_a_message_that_quotes_a_mailbox_is_one_message(tmp_path, name, start):
    (tmp_path / name).write_bytes(start + MESSAGES[0] + b"\n" + ENVELOPE + MESSAGES[1])

    assert len(digests(tmp_path / name)) == 1


def test_a_maildir_and_a_folder_of_eml_files_give_their_messages(tmp_path):
    maildir = mailbox.Maildir(tmp_path / "Maildir")
    (tmp_path / "saved").mkdir()
    for number, message in enumerate(MESSAGES):
        maildir.add(message)
        (tmp_path / "saved" / f"{number:02}.eml").write_bytes(message)
    (tmp_path / "Maildir" / "tmp" / "half").write_bytes(b"Subject: still being writ")

    assert sorted(digests(tmp_path / "Maildir")) == sorted(DIGESTS)
    assert digests(tmp_path / "saved") == DIGESTS


def test_what_thunderbird_has_moved_out_of_a_folder_is_not_learned_from_it(cli, letter, tmp_path):
    def stored(status, kind, envelope=b"From - Mon Jan 01 10:00:00 2024\nX-UIDL: 7\n"):
        return b"%bX-Mozilla-Status: %b\n%b\n" % (envelope, status, letter(kind))

    (tmp_path / "Junk").write_bytes(stored(b"0001", "spam"))
    (tmp_path / "Inbox").write_bytes(
        stored(b"0009", "spam") + stored(b"8001", "ham") + stored(b"0008", "mixed", ENVELOPE)
    )

    result = cli("train", f"spam={tmp_path / 'Junk'}", f"ham={tmp_path / 'Inbox'}", "-o", tmp_path / "mail.tnb")

    assert textnb.load(tmp_path / "mail.tnb").label_counts == {"ham": 2, "spam": 1}
    assert "skipped 1 of the messages" in result.stderr


def test_an_empty_mbox_has_no_messages(tmp_path):
    (tmp_path / "Junk.mbox").touch()

    assert digests(tmp_path / "Junk.mbox") == []


@pytest.mark.parametrize(
    "text",
    [
        b"From the start it was a fine film\nA dull one\n",
        b"Subject: one\nSubject: two\n",
        b"Breaking: rates rise\nUpdate: they fall\n\n",
        b"From: a on cars\nFrom: b on space\nSubject: hockey\nFrom: c on guns\n",
        b"from,to,subject\na,b,c\n",
    ],
)
def test_prose_and_tables_are_not_taken_for_mail(text):
    assert not looks_like_mail(text)


def test_the_public_mailboxes_are_split_as_the_standard_library_splits_them(public_data, tmp_path):
    (tmp_path / "box").write_bytes(gzip.decompress((public_data / "mail" / "test_spam.mbox.gz").read_bytes()))
    box = mailbox.mbox(tmp_path / "box")
    expected = message_records([box.get_bytes(key) for key in box.iterkeys()]).digests.tolist()
    box.close()

    assert digests(public_data / "mail" / "test_spam.mbox.gz") == expected


def test_an_mbox_saved_with_a_byte_order_mark_has_the_same_messages(cli, model, letter, tmp_path):
    box = b"".join(b"From a@example.org Mon Jan  1 10:00:00 2024\n" + letter(kind) + b"\n" for kind in ("spam", "ham"))
    (tmp_path / "plain.mbox").write_bytes(box)
    (tmp_path / "marked.mbox").write_bytes(b"\xef\xbb\xbf" + box)

    marked, plain = (cli("classify", "-m", model, tmp_path / f"{name}.mbox").stdout for name in ("marked", "plain"))

    assert marked == plain
    assert [row.split(",")[1] for row in marked.splitlines()[1:]] == ["spam", "ham"]


def test_a_byte_order_mark_does_not_hide_a_mailbox_with_no_suffix(tmp_path, letter):
    separator = b"From a@example.org Mon Jan  1 00:00:00 2024\n"
    (tmp_path / "box").write_bytes(b"\xef\xbb\xbf" + b"\n".join(separator + letter(kind) for kind in ("spam", "ham")))

    data = textnb.read(tmp_path / "box", labels="ignored")

    assert (data.mail, len(data.collect())) == (True, 2)
