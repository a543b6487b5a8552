"""Child processes change how soon a batch is ready, and nothing else."""

import io
import signal
from contextlib import closing
from types import SimpleNamespace

import pytest

from siftline import Document, InputError, Model, load_config
from siftline import pool as pool_module
from siftline.files.paths import file_sizes
from siftline.model import make_label
from siftline.pool import Pool, messages

LISTS = [
    [
        Document(raw=b"From: a%d@example.org\n\nWin a prize, number %d. " % (n, n) * 40, user="u"),
        Document(text=f"Die Sitzung {n} findet morgen im großen Saal statt."),
        Document(text=" "),
    ]
    for n in range(12)
]


@pytest.fixture
def model():
    return Model(load_config(overrides=["processes=2", "verdict.min_labels=1"]))


@pytest.fixture
def pool(model, monkeypatch):
    monkeypatch.setattr(pool_module, "PATIENCE_SECONDS", 200)
    with closing(Pool(model.config)) as pool:
        pool.foresee([pool_module.START_BYTES])
        yield pool


@pytest.mark.parametrize("child_dies", [False, True])
def test_the_model_and_its_verdicts_are_the_same(model, pool, child_dies):
    alone, slim = Model(model.config), 0
    for documents, prepared in pool.ahead(model.pipeline, LISTS * 2, list):
        slim += prepared is not None and "tokens" not in prepared._columns
        if child_dies:
            pool._children[0]._process.kill()
        if model.position < 3 * len(LISTS):
            said = zip(documents, ["spam", "ham", "ham"], strict=True)
            labels = [make_label(document, label, "", 0) for document, label in said]
            assert model.apply(labels, None, prepared) == alone.apply(labels)
        else:
            assert model.classify_prepared(prepared) == alone.classify(documents)
    assert slim and model.checksum == alone.checksum


def test_what_was_read_before_a_fault_still_comes_out(model, pool):
    def lists():
        yield from LISTS
        raise InputError("a bad row")

    found = []
    with pytest.raises(InputError):
        found.extend(documents for documents, _ in pool.ahead(model.pipeline, lists(), list))
    assert found == LISTS


def test_a_child_that_is_slow_to_start_is_not_waited_for(model, pool):
    pool._patience = 0.01
    pool._children[0]._process.send_signal(signal.SIGSTOP)
    assert all(prepared for _, prepared in pool.ahead(model.pipeline, LISTS, list))


def test_a_child_with_other_stages_gets_no_work(pool):
    other = Model(load_config(overrides=["ngrams.bytes=3"])).pipeline
    assert all("tokens" in batch._columns for _, batch in pool.ahead(other, LISTS, list))


def test_a_text_that_cannot_be_sent_is_left_to_the_caller(model, pool):
    lists = [[Document(text="half a character: \ud83d")], LISTS[0]]
    found = [prepared is not None for _, prepared in pool.ahead(model.pipeline, lists, list)]
    assert found == [False, True]


def test_children_start_early_only_for_large_files(tmp_path, monkeypatch):
    monkeypatch.setattr(pool_module, "Child", lambda _: SimpleNamespace(close=list))
    monkeypatch.setattr(pool_module, "START_BYTES", 100)
    for name in "abcdefgh":
        (tmp_path / name).write_bytes(b"x" * 40)

    def children(*paths):
        with closing(Pool(load_config(overrides=["processes=3"]))) as pool:
            pool.foresee(file_sizes(paths))
            return len(pool._children)

    assert children(tmp_path / "a", tmp_path / "missing") == 0
    assert children(*(tmp_path / name for name in "abc")) == 1
    assert children(tmp_path) == 2


def test_a_read_that_a_signal_cut_short_goes_on():
    sent = io.BytesIO(b"".join(messages.framed(messages.encode_documents(LISTS[0]))))
    line = SimpleNamespace(recv=lambda size, _: sent.read(min(size, 5)))
    assert messages.decode_documents(messages.receive(line)) == LISTS[0]
    with pytest.raises(EOFError):
        messages.receive(line)
