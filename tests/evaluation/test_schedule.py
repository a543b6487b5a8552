from types import SimpleNamespace

import pytest

from siftline import Document
from siftline.evaluation.schedule import Schedule, play
from siftline.files import Entry

ENTRIES = [
    Entry(Document(text=str(number)), "", "ham" if number % 3 else "spam") for number in range(2000)
]


class AlwaysHam:
    """Notes for each verdict how many labels it had learned."""

    def __init__(self):
        self.learned = []

    def learn(self, documents, labels):
        verdicts = []
        for document, label in zip(documents, labels, strict=True):
            chances = {"spam": 0.1, "ham": 0.9}
            verdicts.append(
                SimpleNamespace(probabilities=chances, text=document.text, known=len(self.learned))
            )
            if label:
                self.learned.append((int(document.text), label))
        return verdicts


def run(**settings):
    learner = AlwaysHam()
    played = list(play(learner, iter(ENTRIES), Schedule(**settings)))
    assert [entry for entry, _ in played] == ENTRIES
    assert all(entry.document.text == verdict.text for entry, verdict in played)
    assert all(ENTRIES[number].label == label for number, label in learner.learned)
    return [number for number, _ in learner.learned], [verdict.known for _, verdict in played]


@pytest.mark.parametrize("delay", [0, 1, 100, 700, 5000])
def test_labels_come_exactly_that_late(delay):
    learned, known = run(delay=delay)
    assert learned == list(range(len(learned)))
    assert known == [max(number - delay, 0) for number in range(2000)]


def test_a_share_is_seeded():
    learned, _ = run(share=0.1)
    assert 160 < len(learned) < 240
    assert learned == run(share=0.1)[0] != run(share=0.1, seed=1)[0]
    assert run(share=0.1, delay=100)[0] == [number for number in learned if number < 1899]


@pytest.mark.parametrize("delay", [0, 10])
def test_mistakes_only(delay):
    learned, known = run(mistakes_only=True, delay=delay)
    assert learned == list(range(0, 1999 - delay, 3))
    assert known == [len(range(0, number - delay, 3)) for number in range(2000)]


def test_a_skew_keeps_one_class_and_thins_the_others():
    learned, _ = run(skew="spam")
    spam = sum(ENTRIES[number].label == "spam" for number in learned)
    assert (spam, len(learned) - spam) == (667, 667 // 9)
