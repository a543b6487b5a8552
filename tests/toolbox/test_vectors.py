import gzip

import numpy as np
import pytest

from siftline import ConfigError, Document, Model
from siftline.plugin import FEATURES
from siftline.testing import check_stage
from siftline_plugins.vectors import Vectors
from toolbox.support import config, fingerprint, likeliest, prepared, stages

WORDS = {"prize": [3, 0, 0], "award": [2, 0.5, 0], "meeting": [0, 4, 0], "réunion": [0, 1, -0.5]}
LINES = "".join(f"{word} {' '.join(map(str, vector))} \n" for word, vector in WORDS.items())
BINARY = b"4 3\n" + b"".join(
    word.encode() + b" " + np.array(vector, "<f4").tobytes() + b"\n"
    for word, vector in WORDS.items()
)
FILES = {
    "word2vec.txt": f"4 3\n{LINES}".encode(),
    "glove.txt": ("\ufeff" + LINES + "\n").replace("\n", "\r\n").encode(),
    "word2vec.bin": BINARY,
    "word2vec.bin.gz": gzip.compress(BINARY),
}
ALONE = "pipeline=mail,tokenize,vectors"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    from model2vec import StaticModel
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    folder = tmp_path_factory.mktemp("vectors")
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    numbers = {word: number for number, word in enumerate(["[UNK]", *WORDS])}
    tokenizer = Tokenizer(models.WordPiece(numbers, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    table = np.array([[0, 0, 0], *WORDS.values()], np.float32)
    StaticModel(table, tokenizer).save_pretrained(folder / "model")
    return folder


def source(folder, name):
    return f"vectors.{'model' if name == 'model' else 'file'}={folder / name}"


@pytest.mark.parametrize("name", [*FILES, "model"])
def test_a_document_gets_the_direction_of_its_mean_vector(folder, name):
    texts = ["Prize for the meeting", "nothing known", "", "meeting meeting réunion prize"]
    features = prepared(texts, ALONE, source(folder, name), "vectors.weight=2")[FEATURES]
    found = [features.values[features.indexes(row)].tolist() for row in range(4)]
    last = np.array([3, 9, -0.5]) * 2 / 9.5
    assert found == [pytest.approx([1.2, 1.6, 0]), [], [], pytest.approx(last)]


@pytest.mark.parametrize("name", ["glove.txt", "model"])
def test_vectors_carry_a_label_over_to_a_word_that_was_never_taught(folder, name):
    model = Model(config(stages(idf="idf,vectors"), source(folder, name), "ngrams.bytes=0"))
    taught = [
        Document(text=f"{word} {number}") for number in range(9) for word in ("prize", "meeting")
    ]
    model.learn(taught, ["spam", "ham"] * 9)
    verdicts = model.classify([Document(text="award"), Document(text="réunion")], explain=True)
    assert list(map(likeliest, verdicts)) == ["spam", "ham"]
    assert verdicts[0].explanation.supporting[0].feature == "word vectors"


@pytest.mark.parametrize(("option", "name"), [("file", "glove.txt"), ("model", "model")])
def test_the_stage_passes_the_checks(folder, option, name):
    check_stage(Vectors, {option: str(folder / name)})


def test_the_fingerprint_follows_the_vectors_and_not_their_file(folder, tmp_path):
    (tmp_path / "other").write_text(LINES.replace("3", "5"))
    (same,) = {fingerprint(ALONE, source(folder, name)) for name in FILES}
    assert fingerprint(ALONE, source(tmp_path, "other")) != same
    assert fingerprint(ALONE, source(folder, "glove.txt"), "vectors.limit=2") != same


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", b"a 1 2\nb 1\n", "line 2 does not have 2 numbers"),
        ("v.txt", b"a 1 nan\n", "finite"),
        ("v.txt", b"", "no vectors"),
        ("v.txt", BINARY, "binary if named .bin"),
        ("v.bin", BINARY[:-5], "cut short"),
        ("v.txt", None, "No such file"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ConfigError, match=message):
        fingerprint(ALONE, source(tmp_path, name))


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(ConfigError, match=r"vectors\.model: .* cannot be loaded"):
        fingerprint(ALONE, f"vectors.model={tmp_path}")
