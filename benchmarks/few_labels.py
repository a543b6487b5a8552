"""The encoder's table in docs/few-labels.md: banking77's test split, after `siftline learn`.

python benchmarks/few_labels.py
"""

import json
import lzma
import random
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from report import print_table
from sets import set_path

EXAMPLE = str(Path(__file__).parents[1] / "examples" / "few-labels.toml")
PIPELINES = {"default": [], "`few-labels.toml`": ["--config", EXAMPLE]}
FEW, DRAWS = 10, 5
# A child's peak memory starts at its parent's, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([used.ru_utime + used.ru_stime, used.ru_maxrss])
"""


def run(*arguments: object) -> tuple[list[dict], float, float]:
    """What a command prints, its CPU seconds and its peak memory in MB."""
    command = [sys.executable, "-m", "siftline", *map(str, arguments), "--json"]
    done = subprocess.run([sys.executable, "-c", LAUNCHER, *command], capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    *printed, (seconds, kilobytes) = map(json.loads, done.stdout.splitlines())
    return printed, seconds, kilobytes / 1024


def written(path: Path, records: Iterable[dict]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def measure(flags: list[str], train: list[dict], test: list[dict]) -> dict[str, float]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        flags = [*flags, "--state", folder / "state"]
        # The first label has an author of its own, so that undoing it replays all the others.
        run("learn", written(folder / "a.jsonl", train[:1]), "--by", "first", *flags)
        _, learning, peak = run("learn", written(folder / "b.jsonl", train[1:]), *flags)
        verdicts, scoring, _ = run("classify", written(folder / "c.jsonl", test), *flags)
        undoing = run("undo", "--by", "first", "--yes", *flags)[1]
        undoing += run("model", *flags)[1]
    chances = [verdict["probabilities"] for verdict in verdicts]
    pairs = zip(chances, test, strict=True)
    right = [max(one, key=one.get) == record["label"].lower() for one, record in pairs]
    sure = [each for each, verdict in zip(right, verdicts, strict=True) if verdict["label"]]
    return {
        "right": mean(right),
        "sure": len(sure) / len(test),
        "right when sure": mean(sure or [0]),
        "learn, s": learning,
        "classify, s": scoring,
        "undo, s": undoing,
        "MB": peak,
    }


def draw(train: list[dict], seed: int) -> list[dict]:
    by_class = defaultdict(list)
    for record in train:
        by_class[record["label"]].append(record)
    chance = random.Random(seed)
    return [record for some in by_class.values() for record in chance.sample(some, FEW)]


def main() -> None:
    with lzma.open(set_path("banking77")) as lines:
        records = list(map(json.loads, lines))
    train, test = ([one for one in records if one["split"] == part] for part in ("train", "test"))
    rows = []
    for title, flags in PIPELINES.items():
        for sets in ([draw(train, seed) for seed in range(DRAWS)], [train]):
            results = [measure(flags, some, test) for some in sets]
            print(title, *(f"{result['right']:.4f}" for result in results), file=sys.stderr)
            means = [mean(result[name] for result in results) for name in results[0]]
            shares, costs = (f"{one:.1%}" for one in means[:3]), (f"{one:.1f}" for one in means[3:])
            rows.append([title, f"{len(sets[0]):,}", *shares, *costs])
    print_table(["pipeline", "labels", *results[0]], rows)


if __name__ == "__main__":
    main()
