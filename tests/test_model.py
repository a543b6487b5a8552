import pickle
from copy import deepcopy
from math import log

import numpy as np
import pytest

from siftline import Document, InputError, Model, SiftlineError, StateError, load_config
from siftline.plugin import SCORES, Scores
from support.public_data import labelled

SPAM = [Document(text=f"Claim your lottery prize number {n} today, winner!") for n in range(30)]
HAM = [Document(text=f"The minutes of meeting {n} are in the shared folder.") for n in range(30)]


@pytest.fixture
def model():
    model = Model()
    for spam, ham in zip(SPAM, HAM, strict=True):
        model.learn([spam, ham], ["spam", "ham"])
    return model


def spam_calls(model, documents):
    return sum(verdict.label == "spam" for verdict in model.classify(documents))


def by_class(documents, labels, wanted):
    return [document for document, label in zip(documents, labels, strict=True) if label == wanted]


def test_status_goes_from_untrained_to_sure_and_a_new_class_does_not_reset_it():
    model = Model()
    model.learn(SPAM, ["Spam "] * 30)
    [verdict] = model.classify(SPAM[:1])
    assert (verdict.status, verdict.label, verdict.probabilities) == ("untrained", None, {})
    assert model.missing == "needs labels: 20 of a second class"

    model.learn(HAM[:19], ["ham"] * 19)
    [verdict] = model.classify(SPAM[:1])
    assert (verdict.status, verdict.label) == ("untrained", None)
    assert verdict.probabilities["spam"] > 0.9
    assert model.missing == "needs labels: 1 more of ham"

    model.learn([HAM[19], Document(text="Invoice attached")], ["ham", "bills"])
    sure, unsure = model.classify([Document(text=SPAM[0].text, id="a1"), Document(text="")])
    assert (sure.id, sure.status, sure.label, sure.language) == ("a1", "sure", "spam", "en")
    assert (unsure.status, unsure.label) == ("unsure", None)
    assert model.labels == {"spam": 30, "ham": 20, "bills": 1}


def test_a_repeat_changes_nothing_and_a_correction_turns_the_verdict(model):
    checksum = model.checksum
    model.learn(SPAM[:1], ["spam"])
    model.classify(HAM)
    assert model.checksum == checksum

    [before] = model.learn(SPAM[:1], ["ham"])
    assert before.probabilities["spam"] > 0.99
    assert model.classify(SPAM[:1])[0].label == "ham"
    assert model.labels == {"spam": 29, "ham": 31}


def test_bad_input_teaches_nothing(model):
    checksum = model.checksum
    for labels in (["spam"], ["spam", " "], ["spam", b"1"]):
        with pytest.raises(InputError):
            model.learn([Document(text="one"), Document(text="two")], labels)
    assert model.checksum == checksum
    for fields in ({}, {"text": b"x"}, {"raw": "x"}, {"text": "x", "raw": b"x"}):
        with pytest.raises(InputError, match="exactly one of"):
            Document(**fields)


def test_a_model_that_failed_in_mid_lesson_refuses_to_go_on(model, monkeypatch):
    monkeypatch.setattr(model.pipeline.stages[-1], "learn", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model.learn([Document(text="new")], ["ham"])
    with pytest.raises(StateError, match="middle of learning"):
        model.classify(HAM)


def test_an_explanation_names_words_as_written_and_adds_up(model):
    [verdict] = model.classify([Document(text="Lottery prize! Claim the minutes.")], explain=True)
    why = verdict.explanation
    assert {"lottery", "prize", "claim"} <= {reason.feature for reason in why.supporting}
    assert why.opposing[0].feature == "minutes"
    odds = verdict.probabilities["spam"] / verdict.probabilities["ham"]
    total = sum(reason.weight for reason in why.supporting + why.opposing) + why.remainder
    assert total == pytest.approx(why.score) == pytest.approx(log(odds))
    assert abs(why.remainder) < why.score / 4


def test_the_reasons_for_a_mail_cover_its_score_in_plain_words():
    documents, labels = labelled("spamassassin-shuffled", 330)
    model = Model(load_config(None, ["verdict.reasons=3"], {}))
    model.learn(documents[:300], labels[:300])
    names = set()
    for verdict in model.classify(documents[300:], explain=True):
        why = verdict.explanation
        assert abs(why.remainder) < max(why.score, 1) / 4
        assert len(why.supporting) < 12
        names |= {reason.feature for reason in why.supporting + why.opposing}
    assert any(name.startswith("link: to ") for name in names)
    assert not any(name.startswith("signals") for name in names)


def test_batch_size_and_restarts_never_change_the_model():
    documents, labels = labelled("spamassassin-shuffled", 400)
    whole, piecewise = Model(), Model()
    expected, found = whole.learn(documents, labels), []
    for start, end in ((0, 1), (1, 2), (2, 150), (150, 157), (157, 400)):
        state, piecewise = deepcopy(piecewise.state()), Model()
        piecewise.restore(state)
        found += piecewise.learn(documents[start:end], labels[start:end])
    assert found == expected
    assert piecewise.checksum == whole.checksum
    assert [whole.classify([one])[0] for one in documents[:50]] == whole.classify(documents[:50])


def test_another_pipelines_weights_are_refused(model):
    with pytest.raises(StateError, match="other stages or options"):
        Model(load_config(overrides=["ngrams.bytes=5"])).restore(model.state())


def test_a_folder_of_spam_and_then_one_of_ham_teach_both():
    documents, labels = labelled("spamassassin-shuffled", 2500)
    model = Model()
    for label in ("spam", "ham"):
        folder = by_class(documents[:1500], labels[:1500], label)
        model.learn(folder, [label] * len(folder))
    spam, ham = (by_class(documents[1500:], labels[1500:], label) for label in ("spam", "ham"))
    assert spam_calls(model, spam) > 0.8 * len(spam)
    assert spam_calls(model, ham) <= 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.learn(["a", "b", "c"], "ham"), "a list of labels, not a str"),
        (lambda model: model.learn(["a"], None), "a list of labels, not a NoneType"),
        (lambda model: model.learn(["a"], ["ham"], by=7), "author must be a string"),
        (lambda model: model.classify("one text"), "a list of documents, not a str"),
        (lambda model: model.classify(SPAM[0]), "a list of documents, not a Document"),
        (lambda model: model.classify(["a", float("nan")]), "document 1 is a float"),
        (lambda _: Model({"pipeline": []}), "give a Config"),
        (lambda _: Model.load(__file__), "not a Siftline model"),
    ],
)
def test_a_wrong_argument_gets_a_message(call, message):
    with pytest.raises(SiftlineError, match=message):
        call(Model())


def test_a_string_is_a_text_and_bytes_are_a_mail(model):
    mail = b"Subject: Lottery\n\nClaim your prize"
    assert model.classify([SPAM[0].text, mail]) == model.classify([SPAM[0], Document(raw=mail)])


def test_a_saved_or_pickled_model_keeps_its_own_settings_but_not_the_sites(tmp_path):
    settings = ["ngrams.words=1,3", "verdict.min_labels=1", "bootstrap=secret:1"]
    model = Model(load_config(overrides=settings))
    model.learn([SPAM[0], HAM[0]], ["spam", "ham"])
    model.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    assert loaded.config.bootstrap is None
    for copy in (loaded, pickle.loads(pickle.dumps(model))):
        assert copy.trained and copy.checksum == model.checksum
        assert copy.classify(SPAM[:3]) == model.classify(SPAM[:3])
    with pytest.raises(InputError, match="other stages or options"):
        Model.load(tmp_path / "model", load_config())


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([[1.0], [0.25]], [("sure", {"spam": 1.0}), ("unsure", {"spam": 0.25})]),
        ([[], []], [("unsure", {}), ("unsure", {})]),
    ],
)
def test_a_learner_that_lacks_a_column_mixes_up_no_verdicts(model, monkeypatch, scores, expected):
    def transform(batch):
        batch[SCORES] = Scores(np.array(scores))

    monkeypatch.setattr(model.pipeline.stages[-1], "transform", transform)
    assert [(each.status, each.probabilities) for each in model.classify(SPAM[:2])] == expected


def test_the_top_probabilities_come_in_order_however_many_classes_there_are():
    model = Model(load_config(overrides=["verdict.top=2"]))
    model.learn([*SPAM[:3], *HAM[:3]], ["spam"] * 3 + ["ham"] * 3)
    found = [list(each.probabilities) for each in model.classify([SPAM[9], HAM[9]])]
    assert found == [["spam", "ham"], ["ham", "spam"]]
