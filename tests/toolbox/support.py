"""Short ways to build a pipeline and look at what it makes."""

from pathlib import Path

from siftline import Document, load_config
from siftline.config.schema import DEFAULT_PIPELINE
from siftline.pipeline import Pipeline
from siftline.plugin import TERMS

ROOT = Path(__file__).parents[2]


def stages(**changes):
    """The setting for the default pipeline, with some stages replaced: `idf="idf,vectors"`."""
    return "pipeline=" + ",".join(changes.get(name, name) for name in DEFAULT_PIPELINE)


def config(*settings, file=None):
    return load_config(file, settings, {})


def prepared(texts, *settings, file=None):
    pipeline = Pipeline(config(*settings, file=file))
    return pipeline.prepare([Document(text=text) for text in texts])


def terms(text, *settings, file=None):
    return prepared([text], *settings, file=file)[TERMS].lists()[0]


def fingerprint(*settings, file=None):
    return Pipeline(config(*settings, file=file)).fingerprint


def likeliest(verdict):
    return max(verdict.probabilities, key=verdict.probabilities.get, default=None)


def accuracy(verdicts, labels):
    pairs = zip(verdicts, labels, strict=True)
    return sum(str(likeliest(one)).lower() == label.lower() for one, label in pairs) / len(labels)
