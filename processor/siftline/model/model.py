"""The model: a pure function of the configuration and the records applied to it."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, repeat
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
import numpy as np

from siftline.config import Config
from siftline.contract.batch import Batch, batch_slices
from siftline.contract.stage import Arrays
from siftline.documents import Document, ModelVersion, Verdict
from siftline.documents.labels import MAX_CLASSES, split_labels
from siftline.errors import ConfigError, InputError, StateError
from siftline.journal.records import Label, Relabel, Repeat, Retraction
from siftline.model import model_file
from siftline.model.arguments import DocumentLike, as_documents, listed
from siftline.model.judge import Judge
from siftline.model.labels import make_label
from siftline.model.ledger import Ledger, Row
from siftline.model.lessons import Check, LearnedBatch, document_of, lesson_of
from siftline.model.migration import carry_over
from siftline.model.packing import pack, unpack
from siftline.model.state import ModelState, settings_of
from siftline.pipeline import Pipeline
from siftline.pipeline.registry import Registry


class Author(NamedTuple):
    """Somebody who gave labels."""

    name: str
    labels: int
    trust: float | None
    """How much their labels count, from 0 to 1. None if the learner does not weigh authors."""


class Model:
    """A classifier in memory. Not safe for two threads at once."""

    def __init__(self, config: Config | None = None, registry: Registry | None = None) -> None:
        if not isinstance(config, Config | None):
            raise ConfigError(f"give a Config from load_config, not a {type(config).__name__}")
        self.config = config or Config()
        self.pipeline = Pipeline(self.config, registry)
        self.pipeline.require_learner()
        self.ledger = Ledger(self.config)
        self.judge = Judge(self.config)
        self._position = 0
        self._half_taught = False

    @classmethod
    def load(cls, path: str | Path, config: Config | None = None) -> Self:
        """The model that `save` or `siftline export` wrote. Raises InputError.

        Without a `config` it has the stages, options and thresholds that it was saved with.
        """
        try:
            state = model_file.read(Path(path))
            model = cls(config or model_file.stored_config(state))
            model.restore(carry_over(state, model.pipeline))
        except StateError as error:
            raise InputError(f"{path} cannot be used: {error}") from error
        return model

    def save(self, path: str | Path) -> None:
        """Write the model to a file that only its owner can read. Raises InputError."""
        model_file.write(self.state(), self.pipeline, Path(path))

    def __getstate__(self) -> tuple[Config, bytes]:
        return self.config, pack(self.state())

    def __setstate__(self, pickled: tuple[Config, bytes]) -> None:
        Model.__init__(self, pickled[0])
        self.restore(carry_over(unpack(pickled[1]), self.pipeline))

    def classify(self, documents: Iterable[DocumentLike], explain: bool = False) -> list[Verdict]:
        """A verdict for each document. Learns nothing."""
        given, explain = as_documents(documents), explain or self.config.verdict.explain
        verdicts = []
        for rows in batch_slices(given):
            verdicts += self.classify_prepared(self.pipeline.prepare(given[rows], explain))
        return verdicts

    def classify_prepared(self, batch: Batch) -> list[Verdict]:
        """As `classify`, for what `prepare` of any pipeline with these settings has made."""
        self._check_whole()
        self.pipeline.finish(batch, classes=self.ledger.classes)
        standings, versions = (
            [self.ledger.standing()] * len(batch),
            repeat(ModelVersion(self._position)),
        )
        return self.judge.verdicts(batch, self.ledger.table, standings, versions)

    def learn(
        self,
        documents: Iterable[DocumentLike],
        labels: Iterable[str | Iterable[str] | None],
        by: str = "",
    ) -> list[Verdict]:
        """Score each document and then learn its label, in order; None only scores.

        With `multilabel`, a document's label is a list, which may be empty.
        The label that a document already has changes nothing, and another one corrects it.
        Raises InputError, with nothing learned, if any label is refused.
        """
        given, said = as_documents(documents), listed(labels, "labels")
        if len(given) != len(said):
            raise InputError(f"{len(given)} documents came with {len(said)} labels")
        if not isinstance(by, str):
            raise InputError(f"an author must be a string, not {type(by).__name__}")
        now = time.time()
        rows = [
            document if label is None else make_label(document, label, by, now)
            for document, label in zip(given, said, strict=True)
        ]
        self.ledger.check([row for row in rows if isinstance(row, Label)])
        verdicts = []
        for some in self._batches(rows):
            positions = accumulate([isinstance(row, Label) for row in some], initial=self._position)
            if learned := self._teach(some):
                batch, _, standings = learned
                versions = map(ModelVersion, positions)
                verdicts += self.judge.verdicts(batch, self.ledger.table, standings, versions)
        return verdicts

    def apply(
        self,
        labels: Iterable[Label | Repeat],
        end: int | None = None,
        prepared: Batch | None = None,
        checked: bool = True,
    ) -> list[Check]:
        """Learn from journal records, in order, and move on to the position `end`.

        Without `end`, each record takes one position. If `checked`, each label gives a check,
        unless it is a repeat or there were not yet two classes. The labels' documents may come
        `prepared` as one batch.
        """
        rows = list(labels)
        documents = prepared and [row.document for row in rows if isinstance(row, Label)]
        if prepared and documents == list(prepared.documents) and self._have_room(rows):
            taught: Iterable[LearnedBatch | None] = [self._teach(rows, prepared)]
        else:
            taught = map(self._teach, self._batches(rows))
        table, several = self.ledger.table, self.config.multilabel
        checks = [
            check for each in taught if each and checked for check in each.checks(table, several)
        ]
        self._position = self._position if end is None else end
        return checks

    def amend(self, record: Retraction | Relabel) -> bool:
        """Change what was learned from labels that are no longer at hand, as far as weights allow.

        That is to rename or remove a class, or to forget a user or an author's name. Returns
        whether the model held anything of the kind.
        """
        ledger, held = self.ledger, False
        if isinstance(record, Relabel):
            held = record.old in ledger.table.labels
            ledger.rename_class(record.old, record.new)
        elif record.label and record.filters == {"label"}:
            held = record.label in ledger.table.labels
            ledger.rename_class(record.label, None)
        elif record.erases and record.user and record.filters == {"user"}:
            held = ledger.forget_user(record.user) | ledger.forget_author(record.user)
            for stage in self.pipeline.learning:
                stage.forget_user(record.user)
        elif record.erases and record.by and record.filters == {"by"}:
            held = ledger.forget_author(record.by)
        ledger.note_depth()
        return held

    def spelled(self, name: str) -> str:
        """A lower-case class name as verdicts spell it, which is as `feedback.labels` does."""
        return self.judge.spelled(name)

    @property
    def position(self) -> int:
        """The place in the journal of the next record."""
        return self._position

    @property
    def fingerprint(self) -> str:
        """Equal for configurations that learn the same model from the same journal."""
        return self.pipeline.fingerprint

    @property
    def labels(self) -> dict[str, int]:
        """How many documents each class has. A class without documents is left out."""
        return {self.spelled(name): count for name, count in self.ledger.table.labels.items()}

    @property
    def authors(self) -> list[Author]:
        """The recent authors, those with the most labels first."""
        authors = []
        for by, labels in self.ledger.authors.items():
            trusts = (stage.trust(by) for stage in self.pipeline.learning)
            authors.append(Author(by, labels, next((t for t in trusts if t is not None), None)))
        return sorted(authors, key=lambda author: -author.labels)

    @property
    def trained(self) -> bool:
        """Whether the model has had enough labels, and still has two classes."""
        return self.ledger.standing().trained

    @property
    def missing(self) -> str | None:
        """What an untrained model still needs, in words."""
        return None if self.trained else self.judge.missing(self.labels)

    @property
    def checksum(self) -> str:
        """A digest of all that decides a probability."""
        digest = hashlib.sha256(msgspec.json.encode([self.fingerprint, self.ledger.table.state()]))
        for _, array in sorted(self._stage_arrays().items()):
            digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        return digest.hexdigest()[:32]

    def state(self) -> ModelState:
        """What `restore` needs. The arrays are live: store or copy them before learning more."""
        facts, arrays = self.ledger.state()
        return ModelState(
            self.fingerprint,
            self.position,
            {"ledger": facts, "peak_depth": self.ledger.peak_depth},
            self._stage_arrays() | {f"/{name}": array for name, array in arrays.items()},
            [settings_of(stage, self.config) for stage in self.pipeline.stages],
        )

    def restore(self, state: ModelState) -> None:
        """Go on from a state, taking over its arrays. Raises StateError for another pipeline's."""
        if state.fingerprint != self.fingerprint:
            raise StateError("the stored model was learned with other stages or options")
        owned: dict[str, Arrays] = {}
        for path, array in state.arrays.items():
            owner, _, name = path.partition("/")
            owned.setdefault(owner, {})[name] = array
        for stage in self.pipeline.learning:
            stage.restore(owned.get(stage.name, {}))
        self.ledger.restore(state.facts["ledger"], owned.get("", {}))
        self._position, self._half_taught = state.position, False
        self.ledger.peak_depth = state.facts["peak_depth"]
        self.ledger.note_depth()

    def _batches(self, rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
        for some in batch_slices([document_of(row) for row in rows]):
            if self._have_room(rows[some]):
                yield rows[some]
            else:
                yield from ([row] for row in rows[some])

    def _have_room(self, rows: Sequence[Row]) -> bool:
        """Whether their classes fit without a class number changing its name."""
        labels = {row.label for row in rows if isinstance(row, Label)}
        names = {name for label in labels for name in split_labels(label)}
        return len(names.difference(self.ledger.classes)) + len(self.ledger.classes) <= MAX_CLASSES

    def _teach(self, rows: Sequence[Row], batch: Batch | None = None) -> LearnedBatch | None:
        """None if no row has a document."""
        self._check_whole()
        scored = [row for row in rows if not isinstance(row, Repeat)]
        if scored and batch is None:
            batch = self.pipeline.prepare([document_of(row) for row in scored])
        self._half_taught = batch is not None
        standings, changes = self.ledger.enter(rows)
        self._position += len([row for row in rows if not isinstance(row, Document)])
        if batch is None:
            return None
        authors = [row.by if isinstance(row, Label) else "" for row in scored]
        lesson = lesson_of(changes, authors)
        self.pipeline.finish(batch, lesson, self.ledger.classes)
        self._half_taught = False
        return LearnedBatch(batch, lesson, standings)

    def _stage_arrays(self) -> Arrays:
        self._check_whole()
        return {
            f"{stage.name}/{name}": array
            for stage in self.pipeline.learning
            for name, array in stage.state().items()
        }

    def _check_whole(self) -> None:
        if self._half_taught:
            raise StateError("a stage failed in the middle of learning; load the model again")
