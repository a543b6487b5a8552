import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftline.errors import InputError
from siftline.journal.recent import RecentKeys, last_at_most
from siftline.model import authors as limits
from siftline.model.classes import MAX_CLASSES
from siftline.model.ledger import Ledger
from state.support import label, toy

NOTHING = (None, None)
DAY = 86_400


def test_a_repeat_teaches_nothing_and_a_correction_names_the_old_class():
    ledger = Ledger(toy())
    given = [label("a", "spam", "x"), label("a", "Spam", "y"), label("a", "ham", "z")]
    assert ledger.review(given) == ["new", "repeat", "correction"]
    assert ledger.enter(given).changes == [((0,), None), NOTHING, ((1,), (0,))]
    assert (ledger.table.counts, ledger.authors) == ([0, 1], {"x": 1, "z": 1})


def test_a_redelivered_label_does_not_revert_a_correction():
    ledger, first = Ledger(toy()), label("a", "spam", source="t/0/0")
    ledger.enter([first])
    ledger.enter([label("a", "ham", source="t/0/1")])
    assert (ledger.review([first]), ledger.enter([first]).changes) == (["repeat"], [NOTHING])


def test_allowed_labels_keep_a_typo_out_but_do_not_bear_on_replay():
    ledger = Ledger(toy("feedback.labels=Spam,ham"))
    ledger.check([label("a", "SPAM")])
    with pytest.raises(InputError, match=r"'spma' is not in feedback.labels; did you mean 'spam'"):
        ledger.check([label("a", "spma")])
    assert ledger.enter([label("a", "spma")]).changes == [((0,), None)]


def test_the_class_limit_holds_in_a_check_and_in_replay():
    ledger, given = Ledger(toy()), [label(f"{n}", f"c{n}") for n in range(MAX_CLASSES + 1)]
    with pytest.raises(InputError, match="at most 1,000 classes"):
        ledger.check(given)
    assert ledger.enter(given).changes[-2:] == [((MAX_CLASSES - 1,), None), NOTHING]
    assert len(ledger.classes) == MAX_CLASSES


def test_the_daily_cap_stops_only_one_authors_new_documents_on_that_day():
    ledger = Ledger(toy("feedback.daily_cap=2"))
    ledger.enter([label("a", by="eve", at=DAY)])
    second, third, *others = ledger.review(
        [
            label("b", by="eve", at=DAY + 1),
            label("c", by="eve", at=DAY + 2),
            label("a", "ham", by="eve", at=DAY + 3),
            label("b", by="eve", at=DAY + 4),
            label("c", by="bob", at=DAY + 5),
            label("d", by="eve", at=2 * DAY),
        ]
    )
    assert "'eve' has reached feedback.daily_cap (2)" in str(third)
    assert [second, *others] == ["new", "correction", "repeat", "new", "new"]


def test_only_the_most_recent_authors_are_kept(monkeypatch):
    monkeypatch.setattr(limits, "MAX_AUTHORS", 3)
    ledger = Ledger(toy())
    for n, author in enumerate("abcad"):
        ledger.enter([label(f"{n}", by=author)])
    assert ledger.authors == {"c": 1, "a": 2, "d": 1}


KEYS = st.lists(st.integers(2**64 - 150, 2**64 - 1), min_size=100, max_size=400)


@given(KEYS, st.integers(0, 99))
def test_recent_keys_are_bounded_and_the_same_after_being_stored(keys, stored_at):
    steady, restored = RecentKeys(48), RecentKeys(48)
    for n, key in enumerate(keys):
        if n == stored_at:
            restored = RecentKeys(48, restored.state())
        steady.put(key, n)
        restored.put(key, n)
    latest = {key: n for n, key in enumerate(keys)}
    held = {key: steady.get(key) for key in latest if steady.get(key) is not None}
    assert list(map(steady.get, latest)) == list(map(restored.get, latest))
    assert held.items() <= latest.items()
    assert set(sorted(latest, key=latest.get)[-48:]) <= held.keys()
    assert len(held) < 48 + 2 * 3


@given(st.lists(st.integers(0, 2**64 - 1), min_size=1, unique=True), st.data())
def test_the_search_finds_the_last_key_that_is_no_larger(keys, data):
    keys = np.array(sorted(keys), np.uint64)
    sought = np.array([*keys.tolist(), 0, data.draw(st.integers(0, 2**64 - 1))], np.uint64)
    expected = np.maximum(keys.searchsorted(sought, "right") - 1, 0)
    assert last_at_most(keys, sought).tolist() == expected.tolist()


def test_keys_that_were_expected_are_not_found_once_they_are_dropped():
    table = RecentKeys(16)
    for key in range(16):
        table.put(key, key)
    table.expect([0, 15, 99])
    assert [table.get(key) for key in (0, 15, 99)] == [0, 15, None]
    table.put(99, 1)
    assert [table.get(key) for key in (0, 15, 99)] == [None, 15, 1]


@pytest.mark.parametrize("several", [False, True])
@given(st.lists(st.tuples(st.integers(0, 11), st.sampled_from("abcde")), max_size=60))
def test_a_batch_leaves_what_its_labels_would_one_by_one(several, said):
    """Corrections lower the depth and hide classes in the middle of the batch."""
    config = toy("verdict.min_labels=2", f"multilabel={str(several).lower()}")
    whole, singly = Ledger(config), Ledger(config)
    given = [label(f"{text}", name, at=0) for text, name in said]
    entered = [singly.enter([each]) for each in given]
    standings, changes = whole.enter(given)
    assert standings == [each.standings[0] for each in entered]
    assert changes == [each.changes[0] for each in entered]
    assert (whole.peak_depth, whole.state()[0]) == (singly.peak_depth, singly.state()[0])
