import bz2
import gzip
import mailbox
import sys

import numpy as np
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


def box_of(*messages):
    return b"".join(ENVELOPE + message + b"\n" for message in messages)


def with_length(message, error=0):
    return b"Content-Length: %d\n%b" % (len(message.partition(b"\n\n")[2]) + error, message)


@pytest.mark.parametrize("part_bytes", [300, 5000, 1 << 20])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_content_length_keeps_a_quoted_mailbox_in_its_message(tmp_path, monkeypatch, part_bytes, pack):
    monkeypatch.setattr(limits, "PART_BYTES", part_bytes)
    messages = [message + b"\n" + box_of(*MESSAGES[:number]) for number, message in enumerate(MESSAGES[:30])]
    (tmp_path / "box").write_bytes(pack(box_of(*map(with_length, messages))))

    assert digests(tmp_path / "box") == message_records(messages).digests.tolist()


@pytest.mark.parametrize("error", [-20, 20, 10**6, 10**8 * 9])
def test_a_wrong_content_length_is_ignored(tmp_path, monkeypatch, error):
    monkeypatch.setattr(limits, "PART_BYTES", 3000)
    (tmp_path / "box").write_bytes(box_of(*(with_length(message, error) for message in MESSAGES)))

    assert digests(tmp_path / "box") == DIGESTS


def test_deleted_messages_and_an_imap_servers_own_are_skipped_with_a_note(cli, model, tmp_path):
    internal = b"Subject: DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA\nX-IMAP: 1700000000 0000000042\n\nText.\n"
    kept = [b"X-IMAPbase: 1 2\nX-Status: AF\n" + MESSAGES[0], MESSAGES[1] + b"X-Status: D\n"]
    (tmp_path / "box").write_bytes(box_of(internal, b"X-Status: AD\n" + MESSAGES[2], *kept))

    notes = cli("classify", "-m", model, tmp_path / "box").stderr

    assert digests(tmp_path / "box") == message_records(kept).digests.tolist()
    assert "internal data" in notes
    assert "marked as deleted" in notes


def test_a_maildir_that_dovecot_compressed_is_read(tmp_path):
    zstd = pytest.importorskip("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    mailbox.Maildir(tmp_path / "Maildir")
    for number, pack in enumerate([zstd.compress, gzip.compress, bytes]):
        (tmp_path / "Maildir" / "cur" / f"{number}.host,S=99").write_bytes(pack(MESSAGES[number]))

    assert digests(tmp_path / "Maildir") == DIGESTS[:3]


def test_a_maildirs_subfolders_are_named_and_not_learned_with_it(tmp_path):
    maildir = mailbox.Maildir(tmp_path / "Maildir")
    maildir.add(MESSAGES[0])
    maildir.add_folder("Junk").add(MESSAGES[1])
    maildir.add_folder("Work").add(MESSAGES[2])

    data = read(f"ham={tmp_path / 'Maildir'}")

    assert data.collect().digests.tolist() == DIGESTS[:1]
    assert ".Junk, .Work" in data.notes[0]
    assert digests(tmp_path / "Maildir" / ".Junk") == DIGESTS[1:2]


@pytest.fixture
def thunderbird(tmp_path):
    (tmp_path / "Inbox.sbd").mkdir()
    for number, name in enumerate(["Inbox", "Inbox.sbd/Work v1.2", "Junk", "Trash"]):
        (tmp_path / name).write_bytes(b"From - Mon Jan 01 10:00:00 2024\nX-Mozilla-Status: 0001\n" + MESSAGES[number])
        (tmp_path / f"{name}.msf").write_text('// <!-- <mdb:mork:z v="1.4"/> -->')
    (tmp_path / "Archives").touch()
    (tmp_path / "msgFilterRules.dat").write_text('version="9"')
    return tmp_path


def test_a_thunderbird_tree_gives_all_its_mail_to_classify(thunderbird):
    assert digests(thunderbird) == DIGESTS[:4]


def test_a_thunderbird_tree_is_labelled_by_its_folders(thunderbird):
    assert read(thunderbird).collect().labels == ["Inbox", "Inbox/Work v1.2", "Junk"]


def test_junk_and_trash_are_not_learned_as_part_of_a_thunderbird_tree(thunderbird):
    data = read(f"ham={thunderbird}")

    assert data.collect().digests.tolist() == DIGESTS[:2]
    assert "Junk, Trash" in data.notes[0]
    assert digests(thunderbird / "Inbox.sbd") == DIGESTS[1:2]


def test_apple_mails_files_give_their_messages(tmp_path):
    for number, name in enumerate(["INBOX", "Junk"]):
        folder = tmp_path / f"{name}.mbox" / "A1B2" / "Data" / "Messages"
        folder.mkdir(parents=True)
        (tmp_path / f"{name}.mbox" / "Info.plist").write_text("<plist/>")
        (folder / "1.emlx").write_bytes(b"%-10d\n%b<?xml?><plist/>\n" % (len(MESSAGES[number]), MESSAGES[number]))

    batch = read(tmp_path).collect()

    assert (batch.digests.tolist(), batch.labels) == (DIGESTS[:2], ["INBOX", "Junk"])
    assert digests(folder / "1.emlx") == digests(tmp_path / "Junk.mbox") == DIGESTS[1:2]


def test_mail_has_times_and_groups_when_they_are_asked_for(tmp_path):
    heads = [
        b"From: Ann <ann@example.org>\nMessage-ID: <1@a>\nDate: Thu, 1 Jan 1970 02:00:10 +0200",
        b"From: bob@example.org\nMessage-ID: <2@a>\nIn-Reply-To: <1@a>\nDate: 1 Jan 1970 00:01:00",
        b"From: ANN@example.org\nMessage-ID: <3@a>\nIn-Reply-To: <2@a>\nReferences: <1@a>\n <2@a>\nDate: soon",
        b"From: eve@example.org\nMessage-ID: <4@a>",
    ]
    (tmp_path / "box").write_bytes(box_of(*(head + b"\n\ntext\n" for head in heads)))

    threads = read(f"ham={tmp_path / 'box'}", group="thread", time="Date").collect()
    senders = read(f"ham={tmp_path / 'box'}", group="from").collect()

    np.testing.assert_equal(threads.times, [10, 60, np.nan, np.nan])
    assert (threads.groups == threads.groups[0]).tolist() == [True, True, True, False]
    assert (senders.groups == senders.groups[0]).tolist() == [True, False, True, False]
    with pytest.raises(textnb.TextNBError, match="--group thread"):
        read(f"ham={tmp_path / 'box'}", group="author")
