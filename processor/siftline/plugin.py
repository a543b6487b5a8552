"""All that a plugin may import from the core."""

from siftline.batch import (
    FEATURES,
    FIELDS,
    LANGUAGE,
    SCORES,
    SENTENCES,
    TERMS,
    TEXT,
    TOKENS,
    Batch,
    Column,
)
from siftline.columns import (
    Bytes,
    Doubles,
    FeatureIds,
    Features,
    Hashes,
    Indexes,
    Scores,
    Spans,
    Texts,
    Values,
    Words,
    hash_spans,
    offsets_of,
)
from siftline.config.options import Options, about
from siftline.config.records import RecordOptions
from siftline.documents import Document
from siftline.errors import ConfigError, InputError
from siftline.identity import strip_filter_tags
from siftline.jit import kernel
from siftline.records.format import Content, Format
from siftline.records.mapping import FieldMap
from siftline.registry import FormatType, StageType, hookimpl
from siftline.stage import NO_CLASS, Arrays, LearningStage, Lesson, Stage
from siftline.word_cache import WordCache

__all__ = [
    "FEATURES",
    "FIELDS",
    "LANGUAGE",
    "NO_CLASS",
    "SCORES",
    "SENTENCES",
    "TERMS",
    "TEXT",
    "TOKENS",
    "Arrays",
    "Batch",
    "Bytes",
    "Column",
    "ConfigError",
    "Content",
    "Document",
    "Doubles",
    "FeatureIds",
    "Features",
    "FieldMap",
    "Format",
    "FormatType",
    "Hashes",
    "Indexes",
    "InputError",
    "LearningStage",
    "Lesson",
    "Options",
    "RecordOptions",
    "Scores",
    "Spans",
    "Stage",
    "StageType",
    "Texts",
    "Values",
    "WordCache",
    "Words",
    "about",
    "hash_spans",
    "hookimpl",
    "kernel",
    "offsets_of",
    "strip_filter_tags",
]
