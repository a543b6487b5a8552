"""Accuracy of the `language` and `sentences` stages on public data."""

import json
import lzma
from itertools import accumulate

from sets import set_path
from siftline import Document
from siftline.config import Config
from siftline.pipeline import Pipeline
from siftline.plugin import LANGUAGE, SENTENCES, Batch


def prepare(records: list[dict], *stages: str) -> Batch:
    pipeline = Pipeline(Config(pipeline=["mail", "clean", *stages]))
    return pipeline.prepare([Document(text=record["text"]) for record in records])


def language_accuracy(records: list[dict]) -> float:
    """The share of texts that get their own language. None counts as wrong."""
    found = prepare(records, "language")[LANGUAGE]
    right = sum(code == record["label"] for code, record in zip(found, records, strict=True))
    return right / len(records)


def sentence_f1(records: list[dict]) -> float:
    """F1 of the boundaries inside each text."""
    found = prepare(records, "language", "sentences")[SENTENCES].lists()
    right = total = 0
    for sentences, record in zip(found, records, strict=True):
        ours = _boundaries(sentences)
        gold = _boundaries([record["text"][start:end] for start, end in record["sentences"]])
        right, total = right + len(ours & gold), total + len(ours) + len(gold)
    return 2 * right / total


def _boundaries(sentences: list[str]) -> set[int]:
    """Counted in characters other than blanks."""
    return set(accumulate(len("".join(sentence.split())) for sentence in sentences[:-1]))


def main() -> None:
    for name in ("langid", "sentences-en", "sentences-de", "sentences-fr"):
        with lzma.open(set_path(name)) as lines:
            records = [json.loads(line) for line in lines]
        measure = language_accuracy if name == "langid" else sentence_f1
        print(f"{name:14}{measure.__name__:20}{measure(records):.3f}")


if __name__ == "__main__":
    main()
