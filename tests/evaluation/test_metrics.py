import numpy as np
import pytest
from sklearn import metrics as reference

from siftline import InputError, Verdict
from siftline.documents import ModelVersion
from siftline.evaluation.report import Tally


def verdict(probabilities, label=None, status="unsure"):
    return Verdict(None, label, "sure" if label else status, probabilities, None, ModelVersion(0))


def report_of(truths, verdicts):
    tally = Tally()
    for truth, given in zip(truths, verdicts, strict=True):
        tally.add(truth, given)
    return tally.report()


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("classes", [["ham", "spam"], ["a", "b", "c", "spam"]])
def test_figures_equal_scikit_learns(classes, ties):
    random = np.random.default_rng(0)
    numbers = random.integers(len(classes), size=5000)
    chances = random.random((5000, len(classes))) + 0.5 * np.eye(len(classes))[numbers]
    # In 64ths, so that equal sums are equal in floating point too.
    chances /= chances.sum(1, keepdims=True)
    if ties:
        chances = np.floor(chances * 64) / 64
        chances[:, 0] += 1 - chances.sum(1)
    truth, guess = np.array(classes)[numbers], np.array(classes)[chances.argmax(1)]
    rows = [verdict(dict(zip(classes, row, strict=True))) for row in chances.tolist()]
    report = report_of(truth.tolist(), rows)

    assert report.accuracy == pytest.approx(reference.accuracy_score(truth, guess))
    assert report.log_loss == pytest.approx(reference.log_loss(truth, chances))
    scores = chances if len(classes) > 2 else chances[:, 1]
    assert report.auc == pytest.approx(reference.roc_auc_score(truth, scores, multi_class="ovr"))
    alarms, hits, _ = reference.roc_curve(truth == "spam", chances[:, -1], drop_intermediate=False)
    assert report.spam_missed == pytest.approx(1 - hits[alarms <= 0.001].max())
    ours = [
        (each.precision, each.recall, each.f1, each.documents) for each in report.classes.values()
    ]
    assert np.allclose(ours, np.transpose(reference.precision_recall_fscore_support(truth, guess)))
    matrix = [list(row.values()) for row in report.confusion.values()]
    assert matrix == reference.confusion_matrix(truth, guess).tolist()


def test_saturated_probabilities_do_not_tie():
    rows = [verdict({"spam": 1.0, "ham": ham}) for ham in (1e-30, 1e-20, 0.0)]
    report = report_of(["spam", "ham", "spam"], rows)
    assert (report.auc, report.spam_missed) == (1.0, 0.0)


def test_counts_and_classes_that_appear_late():
    even = {"b": 0.6, "a": 0.4}
    report = report_of(
        ["a", None, "a", "a", "b", "c"],
        [
            verdict({}, status="untrained"),
            verdict(even),
            verdict(even, status="untrained"),
            verdict(even, "b"),
            verdict(even, "b"),
            verdict(even),
        ],
    )
    assert (report.documents, report.too_early, report.unlabelled, report.scored) == (6, 1, 1, 4)
    assert (report.sure, report.wrongly_sure, report.unsure, report.untrained) == (2, 1, 1, 1)
    assert report.confusion["c"] == {"a": 0, "b": 1, "c": 0}
    assert (report.classes["b"].wrongly_sure, report.classes["c"].precision) == (1, 0)
    rows = [[0.4, 0.6, 0]] * 4
    assert report.log_loss == pytest.approx(reference.log_loss(["a", "a", "b", "c"], rows))


def test_one_class_has_no_auc():
    report = report_of(["spam"], [verdict({"spam": 0.9, "ham": 0.1})])
    assert (report.auc, report.spam_missed, report.accuracy) == (None, None, 1)


@pytest.mark.parametrize(("truth", "message"), [(None, "has a label"), ("a", "two classes")])
def test_nothing_to_measure(truth, message):
    with pytest.raises(InputError, match=message):
        report_of([truth], [verdict({})])
