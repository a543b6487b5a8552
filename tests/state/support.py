import time
from pathlib import Path

from siftline import Document, Model, load_config
from siftline.model import make_label
from siftline.replica import open_replica

TOY = ["pipeline=words,tally", f"plugins={Path(__file__).with_name('toy.py')}"]


def toy(*settings):
    return load_config(overrides=[*TOY, *settings], environment={})


def label(text, name="spam", by="", at=None, source=None):
    return make_label(Document(text=text), name, by, time.time() if at is None else at, source)


def labels(count, by="", at=None):
    """Labels of two classes, on documents that only this author has."""
    return [
        label(f"note {by} w{n} x{n % 7} y{n % 11}", ("ham", "spam")[n % 2], by, at)
        for n in range(count)
    ]


def checksum_of(config, *lists):
    """That of a model in memory that only ever got these records."""
    model = Model(config)
    for records in lists:
        model.apply(records)
    return model.checksum


def taught(config, *lists):
    """Open, teach, and close; the model as it was left."""
    with open_replica(config) as replica:
        for each in lists:
            replica.teach(each)
        replica.catch_up()
        return replica.model


def reopened(config):
    with open_replica(config, read_only=True) as replica:
        return replica.model


def eventually(condition, *replicas):
    """Sync the replicas until the condition holds."""
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        for replica in replicas:
            replica.sync()
        time.sleep(0.005)


def stored_bytes(folder):
    content = b""
    for path in Path(folder).rglob("*"):
        try:
            if path.is_file() and path.suffix not in (".index", ".timeindex"):
                content += path.read_bytes()
        except FileNotFoundError:  # the broker has just renamed it
            return stored_bytes(folder)
    return content
