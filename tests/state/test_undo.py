import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from siftline import Document, Model, load_config, pool
from siftline.errors import StateError
from siftline.journal.records import Retraction
from siftline.journal.sqlite import SqliteJournal
from siftline.model import make_label
from siftline.replica import open_replica, relabelling, replay
from siftline.replica.backup import restore_backup, write_backup
from siftline.replica.removal import carry_out, plan
from siftline.replica.storage import open_storage
from state.support import (
    checksum_of,
    eventually,
    label,
    labels,
    reopened,
    stored_bytes,
    taught,
    toy,
)
from support.public_data import labelled


def forgetting(*given):
    return Retraction(identities=frozenset(each.identity for each in given))


def test_every_replica_ends_as_if_the_author_had_never_come(either):
    config, before, bad, after = either(), labels(60, "a"), labels(60, "eve"), labels(60, "b")
    repeat = label(bad[0].document.text, bad[0].label, "bob")
    taught(config, before)
    taught(config, bad, [repeat])
    with open_replica(config) as one, open_replica(config) as other:
        one.teach(after[:30])
        assert one.retract(Retraction(by="eve")).labels == {("eve", "ham"): 30, ("eve", "spam"): 30}
        other.teach([*after[30:], bad[1]])
        eventually(lambda: one.model.position == other.model.position == 184, one, other)
    expected = checksum_of(config, before, [repeat], after, [bad[1]])
    assert one.model.checksum == other.model.checksum == reopened(config).checksum == expected


@pytest.mark.slow
def test_with_the_default_stages_probabilities_are_equal(tmp_path):
    config = load_config(overrides=[f"state={tmp_path}"])
    documents, names = labelled("spamassassin-shuffled", 300)
    good = [make_label(*row, "ann", 0) for row in zip(documents[:200], names, strict=False)]
    bad = [make_label(document, "junk", "eve", 0) for document in documents[50:250:4]]
    with open_replica(config) as replica:
        replica.teach(good[:100] + bad + good[100:])
        replica.retract(Retraction(by="eve"))
        replica.retract(forgetting(good[7]))
        replica.catch_up()
    clean = Model(config)
    clean.apply(good[:7] + good[8:])
    undone = reopened(config)
    assert undone.checksum == replica.model.checksum == clean.checksum
    ours, theirs = undone.classify(documents), clean.classify(documents)
    assert [each.probabilities for each in ours] == [each.probabilities for each in theirs]


def test_the_old_model_scores_at_its_position_until_the_new_one_is_built(local, monkeypatch):
    with open_replica(local()) as replica:
        replica.learn(labels(10, "a") + labels(10, "eve"))
        old, checksum, allowed = replica.model, replica.model.checksum, threading.Event()
        monkeypatch.setattr(replay, "Model", lambda config: allowed.wait(60) and Model(config))
        replica.retract(Retraction(by="eve"))
        replica.teach(labels(5, "b"))
        for _ in range(20):
            replica.sync()
            assert replica.model.classify([Document(text="note")])[0].model.position == 20
        assert (replica.model.checksum, replica.lag) == (checksum, 6)
        allowed.set()
        eventually(lambda: replica.model is not old, replica)
        assert replica.model.checksum == checksum_of(local(), labels(10, "a"), labels(5, "b"))


def test_only_what_was_shown_is_removed(local):
    taught(local(), labels(4, "eve"))
    late = label("late", by="eve")
    with open_storage(local()) as storage:
        removal = plan(storage, Retraction(by="eve"))
        storage.journal.append([late])
        carry_out(storage, removal)
    assert reopened(local()).checksum == checksum_of(local(), [late])


@pytest.mark.parametrize("forget", [False, True])
def test_a_redelivery_does_not_bring_a_label_back(local, forget):
    bad = label("secret", by="eve", source="feedback/0/5")
    with open_replica(local()) as replica, open_replica(local()) as behind:
        replica.teach([bad])
        replica.retract(forgetting(bad) if forget else Retraction(by="eve"))
        replica.catch_up()
        replica.teach([bad])
        assert (b"secret" in stored_bytes(local().state)) is not forget
        behind.teach([bad])
    assert reopened(local()).labels == {}


def test_forget_leaves_no_text_or_stale_snapshot(local):
    secret = label("confidential " * 3000)
    taught(local(), labels(100, "a"), [secret], labels(100, "b"))
    with open_storage(local()) as storage:
        assert b"confidential" in stored_bytes(local().state)
        assert storage.snapshots.find()
        carry_out(storage, removal := plan(storage, forgetting(secret)))
        assert removal.labels.total() == 1
        assert storage.snapshots.find() == []
    assert b"confidential" not in stored_bytes(local().state)
    assert reopened(local()).checksum == checksum_of(local(), labels(100, "a"), labels(100, "b"))


def test_a_forget_that_died_half_way_holds_and_can_be_finished(local, monkeypatch):
    secret = label("confidential")
    taught(local(), [secret], labels(60))
    with open_storage(local()) as storage:
        with monkeypatch.context() as patch, pytest.raises(TypeError):
            patch.setattr(SqliteJournal, "erase", None)
            carry_out(storage, plan(storage, forgetting(secret)))
        assert b"confidential" in stored_bytes(local().state)
        assert reopened(local()).checksum == checksum_of(local(), labels(60))
        carry_out(storage, plan(storage, forgetting(secret)))
    assert b"confidential" not in stored_bytes(local().state)


def test_a_document_that_a_new_pipeline_cannot_read_can_be_forgotten(local):
    awkward, changed = label("private venom"), local("words.poison=venom")
    taught(local(), [awkward], labels(3))
    with pytest.raises(StateError, match=r"records 0 to 3: RuntimeError at .*toy.py:[0-9]+$"):
        reopened(changed)
    with open_storage(changed) as storage:
        carry_out(storage, plan(storage, forgetting(awkward)))
    assert reopened(changed).checksum == checksum_of(changed, labels(3))


TEXTS, AUTHORS = st.sampled_from(["a b", "b c"]), st.sampled_from("xy")
CLASSES, USERS = st.sampled_from(["ham", "spam", "other"]), st.sampled_from([None, None, "u"])
TIMES = st.none() | st.integers(0, 3)
LABELS = st.builds(label, TEXTS, CLASSES, AUTHORS, st.integers(0, 3), user=USERS)
CHANGES = st.one_of(
    st.builds(Retraction, by=st.none() | AUTHORS, since=TIMES, until=TIMES),
    st.builds(Retraction, label=CLASSES),
    st.builds(Retraction, by=AUTHORS, erase=st.just(True)),
    st.builds(Retraction, user=st.just("u"), erase=st.booleans()),
    TEXTS.map(label).map(forgetting),
    st.permutations(["ham", "spam", "other"]).map(lambda names: tuple(names[:2])),
    st.sampled_from(["sync", "snapshot"]),
)


def survives(each, retraction):
    if retraction.identities:
        return each.identity not in retraction.identities
    since, until = retraction.since or 0, 9 if retraction.until is None else retraction.until
    names = [(retraction.by, each.by), (retraction.user, each.user), (retraction.label, each.label)]
    return any(wanted not in (None, has) for wanted, has in names) or not since <= each.time < until


@settings(max_examples=30)
@given(st.lists(st.tuples(st.lists(LABELS, max_size=6), CHANGES), min_size=3, max_size=7))
def test_any_history_equals_the_labels_that_survive_it(steps):
    with TemporaryDirectory() as folder:
        config, left = toy(f"state={folder}"), []
        with open_replica(config) as replica:
            storage = replica.storage
            for some, change in steps:
                replica.learn(some) if len(some) % 2 else replica.teach(some)
                left += some
                if change == "sync":
                    replica.sync()
                elif change == "snapshot":
                    storage.snapshots.save(replica.model.state())
                elif isinstance(change, Retraction):
                    replica.retract(change)
                    left = [each for each in left if survives(each, change)]
                elif any(each.label == change[0] for each in left):
                    relabelling.carry_out(storage, relabelling.plan(storage, *change))
                    names = dict([change])
                    left = [replace(one, label=names.get(one.label, one.label)) for one in left]
            replica.catch_up()
            write_backup(storage, Path(folder, "backup"))
        restore_backup(copy := toy(f"state={folder}/copy"), Path(folder, "backup"))
        expected = checksum_of(config, left)
        assert replica.model.checksum == reopened(config).checksum == expected
        assert reopened(copy).checksum == expected


@pytest.mark.slow
def test_a_replay_on_several_processes_gives_the_same_model(local, monkeypatch):
    config, kept = local("processes=2"), labels(3000)
    submit, jobs = pool.Child.submit, []
    monkeypatch.setattr(pool, "START_BYTES", 1)
    monkeypatch.setattr(pool, "PATIENCE_SECONDS", 200)
    monkeypatch.setattr(pool.Child, "submit", lambda *job: jobs.append(submit(*job)) or jobs[-1])
    with open_storage(config) as storage:
        storage.journal.append([label("slip", by="ann"), *kept, Retraction(by="ann", end=1)])
    assert reopened(config).checksum == checksum_of(config, kept)
    assert jobs and all(job.result() for job in jobs)
