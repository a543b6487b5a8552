from collections import defaultdict
from statistics import harmonic_mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from siftline.plugin import SCORES
from siftline_plugins.linear import Logistic, NaiveBayes, Svm
from siftline_plugins.linear.bayes import BayesOptions
from siftline_plugins.linear.descent import HINGE_MARGIN
from siftline_plugins.linear.learner import SMOOTHING, DescentOptions
from siftline_plugins.linear.shared import HALF_VOTE
from support.sparse import batch_of, lesson, sparse

PLAIN = {"doubt": False, "calibrate": False}
TEXTBOOK = PLAIN | {"emphasis": 0.0, "vote": 0.0, "bits": 8}
LEARNERS = {
    "logistic": lambda: Logistic(DescentOptions(bits=8)),
    "mini-batch": lambda: Logistic(DescentOptions(bits=8, batch_size=7, l2=0.01)),
    "fast sgd": lambda: Logistic(DescentOptions(bits=8, optimizer="sgd", rate=1e6, doubt=False)),
    "svm": lambda: Svm(DescentOptions(bits=8)),
    "bayes": lambda: NaiveBayes(BayesOptions(bits=8)),
}
every_learner = pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)


def problem(classes, rows=256):
    random = np.random.default_rng(classes)
    matrix = (random.random((rows, 12)) * (random.random((rows, 12)) < 0.5)).astype(np.float32)
    logits = matrix @ random.normal(0, 2, (12, classes)) + random.gumbel(size=(rows, classes))
    seen = {}
    return matrix, [seen.setdefault(best, len(seen)) for best in logits.argmax(axis=1)]


def teach(stage, rows, targets, previous=None):
    batch = batch_of(rows)
    stage.learn(batch, lesson(targets, previous))
    return batch[SCORES].probabilities


def score(stage, rows):
    return teach(stage, rows, [-1] * len(rows))


def test_emphasis_and_vote_match_a_plain_version():
    matrix, targets = problem(2)
    options = DescentOptions(**PLAIN)
    weight, squares = defaultdict(float), defaultdict(float)
    counts, documents, expected = defaultdict(lambda: np.zeros(2)), np.zeros(2), []
    for row, target in zip(sparse(matrix), targets, strict=True):
        worth = harmonic_mean(documents + 1) / (documents + 1)
        ratio = {f: np.diff(np.log(counts[f] * worth + SMOOTHING))[0] for f in row}
        stressed = {f: value * (1 + options.emphasis * abs(ratio[f])) for f, value in row.items()}
        scale = np.linalg.norm(list(row.values())) / np.linalg.norm(list(stressed.values()))
        vote = options.vote * documents.min() / (documents.min() + HALF_VOTE) / len(row) ** 0.5
        logit = sum((weight[f] + vote * ratio[f]) * value * scale for f, value in stressed.items())
        expected.append(softmax([0, logit]))
        documents[target] += 1
        for f, value in stressed.items():
            gradient = (target - expected[-1][1]) * value * scale
            squares[f] += gradient**2
            weight[f] += options.rate * gradient / (squares[f] + options.damping) ** 0.5
            counts[f][target] += 1
    found = teach(Logistic(options), sparse(matrix), targets)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("classes", [2, 4])
def test_a_step_follows_the_numerical_gradient(classes):
    matrix, targets = problem(classes)
    stage = Logistic(DescentOptions(optimizer="sgd", rate=0.2, **TEXTBOOK))
    teach(stage, sparse(matrix[1:]), targets[1:])

    def weights():
        """Of each class over the first, read from what one feature at a time scores."""
        logits = np.log(score(stage, sparse(np.eye(12, dtype=np.float32))))
        return logits - logits[:, :1]

    def loss(weights):
        return -log_softmax(matrix[0] @ weights)[targets[0]]

    before = weights()
    nudges = 1e-6 * np.eye(before.size).reshape(-1, *before.shape)
    slopes = [(loss(before + nudge) - loss(before - nudge)) / 2e-6 for nudge in nudges]
    gradient = np.reshape(slopes, before.shape)
    teach(stage, sparse(matrix[:1]), targets[:1])
    # Each class takes half the rate, so that the difference between two takes all of it.
    np.testing.assert_allclose(weights() - before, -0.1 * (gradient - gradient[:, :1]), atol=1e-6)


@pytest.mark.parametrize(
    ("classes", "options", "tolerance"),
    [
        (2, {"optimizer": "sgd", "rate": 4.0, "batch_size": 256}, 1e-4),
        (3, {"optimizer": "sgd", "rate": 4.0, "batch_size": 256}, 1e-4),
        (2, {"optimizer": "sgd", "rate": 0.01}, 0.02),
        (2, {"optimizer": "adagrad", "rate": 0.3}, 0.02),
    ],
)
def test_epochs_converge_to_scikit_learns_solution(classes, options, tolerance):
    matrix, targets = problem(classes)
    stage, batch = (
        Logistic(DescentOptions(l2=0.005, **options, **TEXTBOOK)),
        batch_of(sparse(matrix)),
    )
    for _ in range(500):
        stage.learn(batch, lesson(targets))
    # With more than two classes scikit-learn penalises a weight for each, not their differences.
    strength = 1 / (0.005 * len(matrix)) / (1 if classes == 2 else 2)
    reference = LogisticRegression(C=strength, fit_intercept=False, tol=1e-8).fit(matrix, targets)
    expected = reference.predict_proba(matrix)
    np.testing.assert_allclose(score(stage, sparse(matrix)), expected, atol=tolerance)


def test_svm_converges_to_scikit_learns_margins():
    matrix, targets = problem(2)
    options = DescentOptions(rate=1.5, l2=0.005 / HINGE_MARGIN, **TEXTBOOK)
    stage, batch = Svm(options), batch_of(sparse(matrix))
    for _ in range(1000):
        stage.learn(batch, lesson(targets))
    reference = LinearSVC(loss="hinge", C=1 / 0.005 / 256, fit_intercept=False, max_iter=10**5)
    margins = np.diff(np.log(score(stage, sparse(matrix))))[:, 0] / HINGE_MARGIN
    expected = reference.fit(matrix, targets).decision_function(matrix)
    np.testing.assert_allclose(margins, expected, atol=0.1)


@pytest.mark.parametrize("classes", [2, 4])
def test_naive_bayes_matches_scikit_learn_after_a_correction(classes):
    matrix, targets = problem(classes)
    stage = NaiveBayes(BayesOptions(alpha=1.0))
    teach(stage, sparse(matrix), targets)
    teach(stage, sparse(matrix[:1]), [1], [0])
    expected = MultinomialNB().fit(matrix, [1, *targets[1:]]).predict_proba(matrix)
    np.testing.assert_allclose(score(stage, sparse(matrix)), expected, atol=1e-5)


@every_learner
def test_no_split_changes_the_model_as_classes_appear(make):
    matrix, targets = problem(11, 300)
    rows, targets = sparse(matrix), [0] * 150 + [-1] * 5 + targets[:145]
    whole = make()
    expected = teach(whole, rows, targets)
    for size in (1, 13):
        stage = make()
        for start in range(0, 300, size):
            found = teach(stage, rows[start : start + size], targets[start : start + size])
            assert np.array_equal(found, expected[start : start + size, : found.shape[1]])
        for name, array in whole.state().items():
            assert np.array_equal(stage.state()[name], array), name


@every_learner
def test_probabilities_stay_numbers_for_any_values(make):
    row = st.dictionaries(st.integers(0, 5), st.floats(width=32), max_size=4)

    @given(st.lists(st.tuples(row, st.integers(0, 3)), min_size=1, max_size=12))
    def check(examples):
        rows, targets = zip(*examples * 3, strict=True)
        stage = make()
        np.testing.assert_allclose(teach(stage, rows, targets).sum(axis=1), 1)
        assert np.isfinite(score(stage, [dict.fromkeys(range(6), 1.0)])).all()

    check()


@every_learner
def test_evidence_gives_the_log_odds(make):
    matrix, targets = problem(3)
    stage = make()
    teach(stage, sparse(matrix), targets)
    teach(stage, sparse(matrix), [0] * len(matrix))
    batch = batch_of(sparse(matrix[:20] * 1e-7 if stage.name == "logistic" else matrix[:20]))
    stage.transform(batch)
    prior = np.log(np.divide(*stage.state()["documents"][[2, 1]])) * (stage.name == "naive_bayes")
    for row, probabilities in enumerate(batch[SCORES].probabilities):
        log_odds, _ = batch[SCORES].evidence(row, 0, 1)
        assert log_odds == pytest.approx(np.log(probabilities[0] / probabilities[1]))
        log_odds, shares = batch[SCORES].evidence(row, 2, 1)
        assert log_odds == pytest.approx(np.log(probabilities[2] / probabilities[1]))
        assert shares.sum() + prior == pytest.approx(log_odds)


def test_a_thousand_classes_are_learned_in_bounded_memory():
    stage = Logistic(DescentOptions())
    rows = [{1000 + 7 * target: 0.9, 1: 0.4} for target in range(1000)]
    teach(stage, rows * 3, list(range(1000)) * 3)
    assert score(stage, rows).argmax(axis=1).tolist() == list(range(1000))
    assert sum(array.nbytes for array in stage.state().values()) < 100 * 2**20


def test_a_full_table_makes_room_for_new_classes():
    stage, random = Logistic(DescentOptions(bits=4)), np.random.default_rng(0)
    noise = [dict.fromkeys(random.choice(16, 4, replace=False).tolist(), 0.5) for _ in range(900)]
    teach(stage, noise, list(range(30)) * 30)
    assert len(stage.state()["table"]) == 3 * 16
    teach(stage, [{3: 1.0}, {9: 1.0}] * 40, [30, 31] * 40)
    assert score(stage, [{3: 1.0}, {9: 1.0}]).argmax(axis=1).tolist() == [30, 31]
    assert len(stage.state()["table"]) == 3 * 16


def test_a_large_batch_is_scored_as_each_row_alone():
    """Only a large batch keeps the lists of its features at hand."""
    matrix, targets = problem(20, 600)
    rows, stage = sparse(matrix), LEARNERS["logistic"]()
    teach(stage, rows, targets)
    rows = [row | {feature + 64: 0.5 for feature in row} for row in rows]
    teach(stage, rows, targets)
    assert np.array_equal(score(stage, rows), np.vstack([score(stage, [row]) for row in rows]))
