"""Turns a learner's scores into verdicts."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np

from siftline.config import Config
from siftline.contract.batch import SCORES, Batch
from siftline.contract.stage import NO_CLASS
from siftline.documents import SPAM_LABELS, ModelVersion, Verdict
from siftline.documents.labels import canonical_label
from siftline.jit.arrays import Doubles
from siftline.model.classes import ClassTable
from siftline.model.explanation import explain
from siftline.model.hiding import Standing, move_probabilities

# A good mail in the Junk folder costs far more than a spam in the inbox.
SPAM_THRESHOLD = 0.99
_UNSET: dict[str, float] = {}


class Judge:
    """Applies the thresholds, and spells the labels."""

    def __init__(self, config: Config) -> None:
        options = self._options = config.verdict
        self._several = config.multilabel
        self._spellings = {canonical_label(one): one.strip() for one in config.feedback.labels}
        self._thresholds = dict.fromkeys(SPAM_LABELS, max(SPAM_THRESHOLD, options.threshold))
        for label, threshold in options.thresholds.items():
            self._thresholds[canonical_label(label)] = threshold

    def spelled(self, name: str) -> str:
        return self._spellings.get(name, name)

    def threshold(self, label: str) -> float:
        """The probability from which `label` is sure."""
        return self._thresholds.get(label.lower(), self._options.threshold)

    def unknown_labels(self, classes: Iterable[str]) -> list[str]:
        """The labels in `verdict.thresholds` that are none of these classes."""
        known = set(map(canonical_label, classes))
        return [name for name in self._options.thresholds if canonical_label(name) not in known]

    def missing(self, counts: dict[str, int]) -> str:
        """What an untrained model with these classes still needs, in words."""
        needed = self._options.min_labels
        if self._several:
            return f"needs labels: {needed} documents with some class, and {needed} without it"
        largest = sorted(counts.items(), key=lambda item: -item[1])[:2]
        wants = [f"{needed - count} more of {label}" for label, count in largest if count < needed]
        absent = [f"{needed} each of two classes", f"{needed} of a second class"]
        return "needs labels: " + " and ".join(wants + absent[len(largest) :][:1])

    def verdicts(
        self,
        batch: Batch,
        table: ClassTable,
        standings: list[Standing],
        versions: Iterable[ModelVersion],
    ) -> list[Verdict]:
        classes = list(map(self.spelled, table.names)) if self._spellings else table.names
        probabilities = batch[SCORES].probabilities
        move_probabilities(probabilities, standings, table.merged, self._several)
        verdicts = [
            Verdict(one.id, None, "unsure" if met.trained else "untrained", _UNSET, language, at)
            for one, language, met, at in zip(
                batch.documents, batch.languages(), standings, versions, strict=False
            )
        ]
        end = 0
        for (known, trained, hidden), rows in groupby(standings):
            start, end = end, end + len([*rows])
            some, shown = verdicts[start:end], probabilities[start:end, :known]
            names = classes[: shown.shape[1]]  # a learner may give no column for a new class
            if hidden:
                numbers = [number for number in range(len(names)) if number not in hidden]
                names, shown = [classes[number] for number in numbers], shown[:, numbers]
            self._add_probabilities(some, names, shown)
            if self._several:
                self._add_labels(some, names, shown, trained)
            elif trained:
                self._add_label(some, names, shown)
        for row in batch.empty_rows():
            if (empty := verdicts[row]).status == "sure":
                empty.status, empty.label, empty.labels = "unsure", None, empty.labels and []
        for row, standing in enumerate(standings) if batch.explain else ():
            self._add_explanation(verdicts[row], batch, row, classes, standing)
        return verdicts

    def _add_probabilities(self, verdicts: list[Verdict], names: list[str], shown: Doubles) -> None:
        if top := self._options.top:
            kept = np.argsort(-shown, axis=1, kind="stable")[:, :top]
            rows = zip(
                verdicts, kept.tolist(), np.take_along_axis(shown, kept, 1).tolist(), strict=True
            )
            for verdict, numbers, row in rows:
                verdict.probabilities = dict(zip([names[at] for at in numbers], row, strict=True))
            return
        # A copy has its full size from the start, and giving zip a keyword would double its time.
        blank, values = dict.fromkeys(names, 0.0), iter(shown.ravel().data)
        for verdict in verdicts:
            verdict.probabilities = chances = blank.copy()
            chances.update(zip(names, values))  # noqa: B905

    def _add_label(self, verdicts: list[Verdict], names: list[str], shown: Doubles) -> None:
        likeliest = [names[best] for best in shown.argmax(1).tolist()] if names else []
        thresholds = {name: self.threshold(name) for name in set(likeliest)}
        for verdict, name in zip(verdicts, likeliest, strict=False):
            if verdict.probabilities.get(name, 0) >= thresholds[name]:
                verdict.status, verdict.label = "sure", name

    def _add_labels(
        self, verdicts: list[Verdict], names: list[str], shown: Doubles, trained: bool
    ) -> None:
        """A verdict is sure if some label is, or if every label's absence reaches its threshold."""
        thresholds = list(map(self.threshold, names))
        for verdict, row in zip(verdicts, shown.tolist(), strict=True):
            verdict.labels = []
            if trained:
                sure = [at for at, chance in enumerate(row) if chance >= thresholds[at]]
                verdict.labels = [names[at] for at in sorted(sure, key=lambda at: -row[at])]
                verdict.label = verdict.labels[0] if sure else None
                if sure or all(1 - chance >= thresholds[at] for at, chance in enumerate(row)):
                    verdict.status = "sure"

    def _add_explanation(
        self, verdict: Verdict, batch: Batch, row: int, classes: list[str], standing: Standing
    ) -> None:
        known, _, hidden = standing
        ranked = np.argsort(-batch[SCORES].probabilities[row, :known], kind="stable").tolist()
        if not (ranked := [number for number in ranked if number not in hidden]):
            return
        if self._several:
            label, over = classes.index(verdict.label) if verdict.label else ranked[0], NO_CLASS
            names = classes[label], f"not {classes[label]}"
        else:
            label, over = ranked[:2]
            names = classes[label], classes[over]
        verdict.explanation = explain(batch, row, label, over, names, self._options.reasons)
