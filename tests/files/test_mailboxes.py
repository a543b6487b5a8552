import gzip
import io
import mailbox
import os
import re
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftline import Config, InputError
from siftline.files import mbox, read_paths
from siftline.jit.trie import build_trie
from siftline.mime.stored import next_from_line, survey_mail
from support.public_data import labelled

ENVELOPE = b"From a@example.test Thu Aug 22 13:17:22 2002\n"
MAIL = b"From: a@example.test\nSubject: hi\n\nhello\n"


def as_mbox(mails):
    escaped = (re.sub(rb"(?m)^(>*From )", rb">\1", mail) for mail in mails)
    return b"".join(ENVELOPE + mail + b"\n" for mail in escaped)


def mails(entries):
    return [entry.document.raw for entry in entries]


def labels(entries):
    return [(entry.document.id, entry.label) for entry in entries]


LINES = st.sampled_from([b"\n", b"From me\n", b">From me\n", ENVELOPE, b"x" * 700 + b"\n"])


@given(st.lists(st.lists(LINES).map(lambda body: MAIL + b"".join(body))), st.integers(50, 3000))
def test_mbox_gives_back_what_was_stored_wherever_reads_end(stored, chunk):
    with patch.object(mbox, "_CHUNK", chunk):
        assert mails(mbox.read_mbox(io.BytesIO(as_mbox(stored)), "a")) == stored


def test_real_mail_survives_the_standard_librarys_mbox(tmp_path, read):
    raws = [document.raw for document in labelled("modern-ham")[0]]
    box = mailbox.mbox(tmp_path / "box")
    for raw in raws:
        box.add(raw)
    box.flush()
    stored = [re.sub(rb"\n>(>*From )", rb"\n\1", box.get_bytes(key)) for key in box.iterkeys()]
    box.close()
    assert len(stored) == len(raws)
    assert mails(read(tmp_path / "box")) == stored


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    "envelope",
    [
        ENVELOPE,
        b"From - Mon Jan  1 00:00:00 2024\n",
        b"From 1790@xxx Tue Feb 06 10:11:12 +0000 2024\n",
        b"From MAILER-DAEMON\n",
        b"From \n",
    ],
)
def test_only_envelopes_start_a_mail(write, read, envelope, ending):
    mail = MAIL + b"\nFrom 10:30 until noon\nPlace: here\n\nFrom here\nhttp://example.test\n"
    entries = read(write("Inbox", ((envelope + mail + b"\n") * 2).replace(b"\n", ending)))
    assert mails(entries) == [mail.replace(b"\n", ending)] * 2
    assert labels(entries) == [("Inbox:1", None), ("Inbox:2", None)]


@pytest.mark.parametrize("content", [MAIL, as_mbox([MAIL]).replace(b"\n", b"\r")])
def test_what_is_no_mbox_is_refused(write, read, content):
    with pytest.raises(InputError, match=r"a\.mbox:1: "):
        read(write("a.mbox", content))


def test_a_mailbox_named_spam_is_labelled(write, read):
    assert labels(read(write("Spam.mbox", as_mbox([MAIL])))) == [("Spam.mbox", "spam")]


def test_maildir(write, read):
    large = MAIL + b"x" * 100_000
    write("box/new/1.host", as_mbox([MAIL, MAIL]))
    write("box/cur/2.host:2,S", gzip.compress(MAIL))
    write("box/new/3.host", large)
    for name in ("tmp/4", "cur/.5", "dovecot.index", "subscriptions", ".Junk/maildirfolder"):
        write(f"box/{name}", MAIL)
    write("box/.Junk/cur/6", MAIL)
    write("box/.Sent/cur/7", MAIL)
    entries = read("box")
    assert mails(entries) == [as_mbox([MAIL, MAIL]), MAIL, large, MAIL, MAIL]
    assert labels(entries)[2:] == [
        ("box/new/3.host", None),
        ("box/.Junk/cur/6", "spam"),
        ("box/.Sent/cur/7", None),
    ]


def test_a_maildir_with_only_new_mail(write, read):
    write("box/new/1.host", MAIL)
    assert labels(read("box")) == [("box/new/1.host", None)]
    write("box/used/a.txt", "hello")
    assert labels(read("box")) == [("box/new/1.host", "new"), ("box/used/a.txt", "used")]


def test_folders_give_labels(write, read):
    expected = [
        ("all/Sports/2024/a.txt", "sports"),
        ("all/easy_ham_2/0001.ea7e79d", "ham"),
        ("all/loose.eml", None),
        ("all/old/Spam/a.eml", "spam"),
        ("all/train/politics/a.eml", "politics"),
    ]
    for name, _ in reversed(expected):
        write(name, ENVELOPE + MAIL)
    for name in (".git/config", "Sports/.DS_Store", "easy_ham_2/cmds", "Inbox.msf"):
        write(f"all/{name}", MAIL)
    Path("all/old/loop").symlink_to("..")
    os.mkfifo("all/pipe")
    assert labels(read("all")) == expected
    assert labels(read("all/old/Spam/", "all/Sports/2024")) == [
        ("all/old/Spam/a.eml", "spam"),
        ("all/Sports/2024/a.txt", None),
    ]


def test_a_records_label_wins_over_its_folders(write, read):
    write("spam/a.csv", "text,label\na,ham\nb,\n")
    assert [entry.label for entry in read("spam")] == ["ham", "spam"]


def test_a_name_that_is_not_utf8_is_spelled_out(write, read):
    write(os.fsdecode(b"all/caf\xe9.eml"), MAIL)
    assert labels(read("all")) == [("all/caf\\udce9.eml", None)]


def test_a_given_label_does_not_turn_a_junk_sub_folder_into_ham(tmp_path):
    for folder in ("cur", "new", ".Junk/cur", ".Junk/new"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "cur" / "1").write_text("Subject: lunch\n\nAt noon?")
    (tmp_path / ".Junk" / "cur" / "2").write_text("Subject: prize\n\nClaim it.")
    entries = read_paths([tmp_path], Config(), "Ham")
    assert next(entries).label == "ham"
    with pytest.raises(InputError, match="sub-folder of spam"):
        next(entries)
    assert [entry.label for entry in read_paths([tmp_path / ".Junk"], Config(), "ham")] == ["ham"]


PIECES = st.sampled_from([b"\n", b"\r\n", b"\r", b">", b"From ", b"X-Status: D", b"x" * 29])


@given(st.lists(PIECES), st.lists(PIECES))
def test_the_survey_of_a_mail_finds_what_patterns_would(pieces, after):
    mail = b"".join([b"\n", *pieces])
    data = bytearray(mail + b"".join(after))
    end, is_named, may_be_escaped = survey_mail(data, len(mail), build_trie({"x-status*": 1}))
    assert end == (blank.end() if (blank := re.search(rb"\n\r?\n", mail)) else len(mail))
    assert is_named == (b"\nX-Status" in mail[:end])
    assert may_be_escaped or b">From " not in mail
    assert next_from_line(data, 0) == (data + b"\nFrom ").find(b"\nFrom ")
