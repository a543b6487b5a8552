"""A document is stored once, and its repeats still count when the first label is taken back."""

from pathlib import Path

import pytest

from siftline.journal.records import Label, Repeat, Retraction
from siftline.model.ledger import Ledger
from siftline.replica import open_replica
from siftline.replica.removal import carry_out, plan
from siftline.replica.retention import trim
from siftline.replica.storage import open_storage
from state.support import (
    OLD,
    RETAINED,
    checksum_of,
    label,
    labels,
    reopened,
    stored_bytes,
    stored_records,
    taught,
    toy,
)


def mails(by="cron", at=None):
    return [label(f"mail{n} " + "words " * 2000, ("ham", "spam")[n % 2], by, at) for n in range(60)]


@pytest.mark.parametrize("way", ["teach", "learn"])
def test_a_nightly_run_stores_no_document_again(either, way):
    with open_replica(either()) as replica:
        outcomes = [set(getattr(replica, way)(mails(by))) for by in ("cron", "cron", "ann")]
        replica.catch_up()
    assert outcomes == [{"new"}, {"repeat"}, {"repeat"}]
    assert list(map(type, stored_records(either()))) == [Label] * 60 + [Repeat] * 120
    assert reopened(either()).checksum == replica.model.checksum == checksum_of(either(), mails())


def test_the_journal_file_hardly_grows(local):
    sizes = []
    for _ in range(3):
        taught(local(), mails())
        sizes.append(Path(local().state, "journal.sqlite").stat().st_size)
    assert sizes[2] < 1.05 * sizes[0]


@pytest.mark.parametrize("erase", [False, True])
def test_each_repeat_counts_in_its_place_once_those_before_it_are_gone(either, erase):
    config, between = either(), labels(5, "b")
    taught(config, mails("ann"), mails("bob")[::-1], between, mails("cy"))
    with open_replica(config) as replica:
        for by, left in [("ann", [mails()[::-1], between]), ("bob", [between, mails()])]:
            replica.retract(Retraction(by=by, erase=erase))
            replica.catch_up()
            assert replica.model.checksum == reopened(config).checksum == checksum_of(config, *left)
        assert replica.model.ledger.authors == {"b": 5, "cy": 60}
        replica.retract(Retraction(by="cy", erase=erase))
    assert reopened(config).checksum == checksum_of(config, between)
    if not config.bootstrap:
        assert (b"mail7" in stored_bytes(config.state)) is not erase


def test_a_repeat_outlasts_the_trimming_of_an_undone_first_label(local):
    taught(local(), mails("ann", OLD), mails("bob"))
    with open_replica(local()) as replica:
        replica.retract(Retraction(by="ann"))
    with open_replica(local(RETAINED)) as replica:
        trim(replica.storage)
        assert replica.storage.journal.span().start == 60
        for snapshot in replica.storage.snapshots.routine():
            replica.storage.snapshots.discard(snapshot)
    assert reopened(local()).checksum == checksum_of(local(), mails())


def test_a_writer_that_is_behind_loses_no_label(local):
    with open_replica(local()) as behind:
        behind.learn([label("a", "spam")])
        taught(local(), [label("a", "ham")])
        assert behind.teach([label("a", "spam")]) == ["repeat"]
    assert reopened(local()).labels == {"spam": 1}


@pytest.mark.slow
def test_a_million_documents_are_remembered():
    ledger, first = Ledger(toy()), label("a")
    identities = [(n * 0x9E3779B97F4A7C15 % 2**64).to_bytes(8) for n in range(1_100_000)]
    for start in range(0, len(identities), 1000):
        some = identities[start : start + 1000]
        ledger.enter([Label(document=first.document, identity=one, label="spam") for one in some])
    restored = Ledger(toy())
    restored.restore(*ledger.state())
    assert {restored.label_of(identity) for identity in identities[::97]} == {"spam"}
    assert restored.label_of(first.identity) is None


def test_a_repeat_that_comes_while_an_undo_is_being_confirmed_counts(local):
    taught(local(), labels(4), [label("twice", by="ann")])
    with open_storage(local()) as storage:
        planned = plan(storage, Retraction(by="ann"))
        taught(local(), [label("twice", by="bob")])
        assert isinstance(stored_records(local())[-1], Repeat)
        carry_out(storage, planned)
    assert reopened(local()).checksum == checksum_of(local(), labels(4), [label("twice", by="bob")])
