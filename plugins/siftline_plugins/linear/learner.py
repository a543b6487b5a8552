"""What the learners that descend a gradient share: their options, state, mini-batches and L2."""

from typing import Annotated, ClassVar, Literal

import numpy as np

from siftline.plugin import (
    FEATURES,
    FIELDS,
    NO_CLASS,
    SCORES,
    SPAM_LABELS,
    Arrays,
    Batch,
    Doubles,
    Indexes,
    Lesson,
    Options,
    Scores,
    about,
    kernel,
)
from siftline_plugins.linear import lists, online
from siftline_plugins.linear.calibration import new_calibration
from siftline_plugins.linear.descent import Descent
from siftline_plugins.linear.evidence import Evidence
from siftline_plugins.linear.online import Given, Learned
from siftline_plugins.linear.passages import PassageArrays
from siftline_plugins.linear.personal import Personal, new_personal
from siftline_plugins.linear.recent import Recent, erase_owner, name_key
from siftline_plugins.linear.rowwise import RowwiseLearner, rows_of
from siftline_plugins.linear.scoring import PLAIN_WEIGHT, PLAIN_WIDTH
from siftline_plugins.linear.shared import Shared
from siftline_plugins.linear.storing import shared_state, stored_table
from siftline_plugins.linear.teachers import Teachers, new_teachers, trust

# L2 touches every weight, so it is applied for this many labels at once.
L2_PERIOD = 256
SMOOTHING = 0.4
# Steps and the vote grow with the number of classes, up to this many.
MOST_SPREAD = 18
LEAST_ERROR = 0.02

_NO_KEYS, _NO_INDEXES, _UNUSED = np.empty(0, np.uint64), np.empty(0, np.int64), np.empty(0)
_NO_BYTES = np.empty(0, np.uint8)
_NO_PASSAGES = PassageArrays(np.empty(0, np.uint32), np.empty((0, 0), np.int64), _NO_INDEXES, 0, 0)


class DescentOptions(Options, frozen=True):
    optimizer: Annotated[
        Literal["adagrad", "sgd"], about("A falling rate for each feature, or one constant rate.")
    ] = "adagrad"
    rate: Annotated[float, about("The learning rate.", gt=0, le=1e6)] = 0.5
    damping: Annotated[float, about("AdaGrad's starting sum of squares.", gt=0, le=1e6)] = 5e-4
    batch_size: Annotated[int, about("Labels whose steps are averaged into one.", ge=1)] = 1
    l2: Annotated[float, about("The L2 penalty, beside the mean loss.", ge=0, le=1e6)] = 0.0
    emphasis: Annotated[
        float, about("How much features that tell classes apart are stressed.", ge=0, le=100)
    ] = 5.0
    vote: Annotated[
        float, about("The weight of naive Bayes's vote, which is added to the score.", ge=0, le=100)
    ] = 1.7
    doubt: Annotated[
        bool, about("Weigh each label by its author's record, and by how likely it is right.")
    ] = True
    calibrate: Annotated[
        bool, about("Scale the scores by how often such verdicts have been right.")
    ] = True
    bits: Annotated[
        int,
        about(
            "The table has 2^bits features of 16 bytes; with many classes, 64 to 192.", ge=4, le=26
        ),
    ] = 20
    personal_bits: Annotated[
        int, about("All users' own models have 2^personal_bits entries of 28 bytes.", ge=4, le=28)
    ] = 21


class DescentLearner(RowwiseLearner[DescentOptions]):
    """A linear model without an intercept, which one-sided feedback would only tilt."""

    version = 2
    options_type = DescentOptions
    hinge: ClassVar[bool]

    def __init__(self, options: DescentOptions) -> None:
        super().__init__(options)
        table = np.zeros((2**options.bits, PLAIN_WIDTH), np.float32)
        self.restore({"table": table, "documents": np.zeros(2), "labels": np.zeros(1, np.int64)})
        # L2 falls on the end of a mini-batch.
        self._l2_period = -(-L2_PERIOD // options.batch_size) * options.batch_size

    def transform(self, batch: Batch) -> None:
        given, probabilities = _given(batch), np.empty((len(batch), self._classes))
        unlabelled = np.full(len(batch), NO_CLASS)
        online.run(self._learned, given, 0, unlabelled, probabilities, _UNUSED, _UNUSED)
        evidence = Evidence(self._learned, given, batch[FEATURES].passages)
        batch[SCORES] = Scores(probabilities, evidence.of_features, evidence.of_others)

    def learn(self, batch: Batch, lesson: Lesson) -> None:
        given, counted = _given(batch, lesson), np.zeros(len(batch))
        if len(given.users) and given.users[lesson.targets != NO_CLASS].any():
            self._make_room_for_users()

        def run(first: int, targets: Indexes, into: Doubles) -> None:
            online.run(self._learned, given, first, targets, into, counted, _UNUSED)

        batch[SCORES] = Scores(self._drive(run, lesson.targets), counted=counted)

    def trust(self, author: str) -> float | None:
        key = np.uint64(name_key(author))
        return _trust(self._learned.teachers, key) if self.options.doubt else None

    def forget_user(self, user: str) -> None:
        for recent in (*self._learned.personal, self._learned.teachers.authors):
            erase_owner(recent, name_key(user))

    def state(self) -> Arrays:
        shared, descent, teachers, calibration, personal, *_ = self._learned
        arrays: Arrays = shared_state(shared) | {
            "labels": self._labels,
            "site": teachers.site,
            "calibration": calibration,
        }
        tables = {"authors": teachers.authors, "reports": teachers.reports} | personal._asdict()
        for name, recent in tables.items():
            arrays |= {f"{name}.keys": recent.keys, f"{name}.values": recent.values}
        return arrays | (
            {"steps": descent.steps[: len(arrays["table"])]} if self.options.batch_size > 1 else {}
        )

    def restore(self, arrays: Arrays) -> None:
        """What `arrays` lacks, beyond the table and the counts, starts empty."""
        if "tallies" in arrays:
            arrays = _from_format_1(arrays, self.options.batch_size)
        options, documents = self.options, arrays["documents"]
        table = stored_table(options.bits, arrays)
        teachers, personal = new_teachers(options.bits), new_personal(0)
        if "site" in arrays:
            authors, reports, tallies, terms = (
                Recent(arrays[f"{name}.keys"], arrays[f"{name}.values"])
                for name in ("authors", "reports", "tallies", "terms")
            )
            teachers, personal = (
                Teachers(arrays["site"], authors, reports),
                Personal(tallies, terms),
            )
        self._labels = arrays["labels"]
        self._learned = Learned(
            *self._descending(table, documents, arrays.get("total", documents.sum(keepdims=True))),
            teachers,
            arrays.get("calibration", new_calibration(len(documents))),
            personal,
            options.doubt,
            options.calibrate,
        )
        if "steps" in arrays:
            self._learned.descent.steps[: len(arrays["steps"])] = arrays["steps"]

    def _descending(
        self, table: lists.Table, documents: Doubles, total: Doubles
    ) -> tuple[Shared, Descent]:
        options, spread = self.options, float(min(len(documents), MOST_SPREAD))
        vote = options.vote * (spread / 2) ** (1 / 3)
        steps = table.rows if options.batch_size == 1 else np.zeros(table.rows.shape, np.float32)
        rate, adaptive = float(options.rate), options.optimizer == "adagrad"
        return (
            Shared(table, documents, total, float(options.emphasis), vote, SMOOTHING),
            Descent(steps, rate, adaptive, float(options.damping), self.hinge, spread, LEAST_ERROR),
        )

    @property
    def _classes(self) -> int:
        return len(self._learned.shared.documents)

    def _make_room_for_users(self) -> None:
        """A model without users' labels is spared these large tables."""
        if len(self._learned.personal.tallies.keys) < 2**self.options.personal_bits:
            personal = new_personal(self.options.personal_bits)
            self._learned = self._learned._replace(personal=personal)

    def _labels_until_pause(self) -> int | None:
        if self.options.batch_size == 1 and not self.options.l2:
            return None
        period = self.options.batch_size if self.options.batch_size > 1 else self._l2_period
        return int(period - self._labels[0] % period)

    def _after_labels(self, count: int) -> None:
        self._labels += count
        options, table = self.options, self._learned.shared.table
        if options.batch_size > 1 and self._labels[0] % options.batch_size == 0:
            self._take_steps()
        if options.l2 and self._labels[0] % self._l2_period == 0:
            rows = table.rows[: table.sizes[lists.USED]]
            weights, squares = rows[:, PLAIN_WEIGHT:], rows[:, lists.SQUARES].copy()
            if lists.is_listed(table):
                weights = rows[:, lists.FIRST_ENTRY + lists.WEIGHT :: lists.ENTRY]
                spare = slice(table.sizes[lists.SLOTS], None)
                squares[spare] = squares[rows[spare, lists.OWNER].astype(np.int64)]
            shrink = np.full((1, 1), options.rate * options.l2)
            if self._learned.descent.adaptive:
                shrink = shrink / np.sqrt(squares[:, np.newaxis] + options.damping)
            weights *= (1 + shrink) ** -(self._l2_period // options.batch_size)

    def _take_steps(self) -> None:
        table, steps = self._learned.shared.table, self._learned.descent.steps
        used = slice(table.sizes[lists.USED])
        table.rows[used] += steps[used] / self.options.batch_size
        steps[used] = 0

    def _add_class(self) -> None:
        """It has no documents, and the weights of the average class. A mini-batch ends here."""
        if self.options.batch_size > 1:
            self._take_steps()
        table, documents, total, *_ = self._learned.shared
        if len(documents) == 2:
            table = lists.from_plain(self.options.bits, table.rows)
        shared, descent = self._descending(table, np.append(documents, 0), total)
        calibration = np.vstack([self._learned.calibration, new_calibration(0)])
        self._learned = self._learned._replace(
            shared=shared, descent=descent, calibration=calibration
        )


def _given(batch: Batch, lesson: Lesson | None = None) -> Given:
    passages, senders = batch[FEATURES].passages, batch.get(FIELDS, {}).get("sender")
    spam = next((at for at, name in enumerate(batch.classes) if name in SPAM_LABELS), NO_CLASS)
    arrays = _NO_PASSAGES
    if passages and spam != NO_CLASS:
        groups = passages.replaces
        arrays = PassageArrays(
            passages.ids, passages.bounds, passages.steps, groups.start, groups.stop
        )
    names = [document.user for document in batch.documents]
    users = authors = _NO_KEYS
    if any(names):
        users = np.array([name_key(name) if name else 0 for name in names], np.uint64)
    if lesson:
        authors = np.array(list(map(name_key, lesson.authors or [""] * len(batch))), np.uint64)
    return Given(
        rows_of(batch),
        arrays,
        senders.data if senders else _NO_BYTES,
        senders.offsets if senders else _NO_INDEXES,
        users,
        authors,
        lesson.previous if lesson else _NO_INDEXES,
        spam,
    )


@kernel
def _trust(teachers: Teachers, author: np.uint64) -> float:
    return trust(teachers, author)


def _from_format_1(arrays: Arrays, batch_size: int) -> Arrays:
    """Version 1 kept the squares and counts in `tallies`, and each weight between two ratios."""
    kept = {"documents": arrays["documents"], "labels": arrays["labels"]}
    weights = arrays["weights"][:, 1::2]
    if "steps" in arrays:  # the mini-batch ends here
        weights = weights + arrays["steps"][:, 1::2] / batch_size
    return kept | {"table": np.hstack([arrays["tallies"], weights])}
