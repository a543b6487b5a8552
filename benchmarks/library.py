"""The Python API beside Vowpal Wabbit, bogofilter and fastText: raw bytes in, verdict out."""

import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from report import print_table
from rivals import Bogofilter, FastText, FastVowpalWabbit
from sets import (
    HALF_HTML,
    as_mail,
    documents,
    halves,
    in_copies,
    labels,
    with_attachment,
    with_users,
)
from siftline import Model, load_config
from siftline.files import Entry
from siftline.mime.description import describe
from support.file_samples import docx, paragraph, pdf
from timing import Cost, Race, medians, timed

ROUNDS, USERS, COPIES = 5, 200, 10
TEN_LINE_PLUGIN = Path(__file__).with_name("word_plugin.py")

Split = tuple[list[Entry], list[Entry]]


def trained(known: list[Entry], *settings: str) -> Model:
    """A new model for each round, so that no cache has met the timed documents."""
    describe.cache_clear()
    model = Model(load_config(overrides=settings))
    model.learn(documents(known), labels(known))
    model.classify(documents(known[:1]))
    return model


def classify(learner, new: list[Entry]) -> Cost:
    return timed(partial(learner.classify, documents(new)), len(new))


def learn(learner, new: list[Entry]) -> Cost:
    return timed(partial(learner.learn, documents(new), labels(new)), len(new))


def classify_singly(learner, new: list[Entry]) -> Cost:
    return timed(lambda: [learner.classify([entry.document]) for entry in new], len(new))


def race(
    interface: str,
    job: Callable[[object, list[Entry]], Cost],
    name: str,
    split: Split,
    *settings: str,
    others: dict[str, Callable[[], object]] | None = None,
) -> Iterator[Race]:
    """A row for Vowpal Wabbit, and one for each of the `others`, which do the same job."""
    known, new = split

    def one_round() -> dict[str, Cost]:
        wabbit = FastVowpalWabbit(labels(known))
        wabbit.learn(documents(known), labels(known))
        costs = {"vw-fast": job(wabbit, new), "ours": job(trained(known, *settings), new)}
        return costs | {peer: timed(run, len(new)) for peer, run in (others or {}).items()}

    costs = medians(one_round() for _ in range(ROUNDS))
    ours = costs.pop("ours")
    for peer, cost in costs.items():
        yield Race(interface, name, peer, ours, cost)


def _bogofilter_in_bulk(folder: Path, known: list[Entry], new: list[Entry]) -> Callable[[], object]:
    folder.mkdir()
    paths = [folder / f"{number}.eml" for number in range(len(known) + len(new))]
    for path, entry in zip(paths, known + new, strict=True):
        path.write_bytes(as_mail(entry.document))
    peer = Bogofilter(folder / "words")
    for label, option in (("spam", "-s"), ("ham", "-n")):
        peer.bulk([p for p, each in zip(paths, known, strict=False) if each.label == label], option)
    return partial(peer.bulk, paths[len(known) :], "-TT")


def races() -> Iterator[Race]:
    scoring = partial(race, "`Model.classify`", classify)
    learning = partial(race, "score and learn", learn)
    with TemporaryDirectory() as folder:
        for name in ("spamassassin", "csdmc2010", HALF_HTML, "ccert-zh"):
            split, is_chinese = halves(name), name == "ccert-zh"
            others = {"bogofilter": _bogofilter_in_bulk(Path(folder, name), *split)}
            settings = ["mail.default_charset=gb18030"] * is_chinese
            yield from scoring(name, split, *settings, others=others)
            if not is_chinese:
                yield from learning(name, split)
    known, new = halves(HALF_HTML)
    for each in (scoring, learning):
        yield from each(
            f"{HALF_HTML}, {USERS} users", (with_users(known, USERS), with_users(new, USERS))
        )
    copies = in_copies(new[: len(new) // COPIES], COPIES)
    yield from scoring(f"{HALF_HTML}, {COPIES} copies of each", (known, copies))
    yield from race("one document a call", classify_singly, "spamassassin", halves("spamassassin"))

    for name in ("sms-spam", "banking77"):
        known, new = halves(name)
        others = {}
        if find_spec("fasttext"):  # it has no wheels for the newest Pythons
            peer = FastText(documents(known), labels(known))
            others["fastText"] = partial(peer.classify, documents(new))
        name += f", {len(set(labels(known)))} classes"
        yield from scoring(name, (known, new), others=others)
        yield from scoring(f"{name}, fixed language", (known, new), "language.fixed=en")


def costs() -> None:
    _stage_costs()
    _attachment_costs()


def _stage_costs() -> None:
    """Where the time goes, and what explanations and a small plugin add."""
    known, new = halves("spamassassin")
    model = trained(known)
    before = dict(model.pipeline.seconds)
    plain = classify(model, new).wall  # the pipeline's own clock is the wall's
    spent = {name: (now - before[name]) / len(new) for name, now in model.pipeline.seconds.items()}
    rows = [[f"`{name}`", cost * 1e6, f"{cost / plain:.0%}"] for name, cost in spent.items()]

    def add(what: str, cost: float) -> None:
        rows.append([what, cost * 1e6, f"{cost / plain:.0%}"])

    add("all of `Model.classify`", plain)
    add("with explanations", classify(trained(known, "verdict.explain=true"), new[:500]).wall)
    stages = [*model.config.pipeline[:6], "shorten", *model.config.pipeline[6:]]
    settings = f"plugins={TEN_LINE_PLUGIN}", f"pipeline={','.join(stages)}"
    add("with a Python plugin on words", classify(trained(known, *settings), new).wall)
    print_table([f"{len(new):,} mails", "µs a mail", "share"], rows)


def _attachment_costs() -> None:
    """Wall time, since PDF and Word files are read in another process."""
    known, new = halves("spamassassin")
    model, chance = trained(known), random.Random(0)
    words = [word for each in known[:300] for word in each.document.raw.split() if word.isalpha()]

    def lines(pages: int) -> list[bytes]:
        return [b" ".join(chance.choices(words, k=12)) for _ in range(40 * pages)]

    def pdf_page() -> bytes:
        return b"BT /F 10 Tf 14 TL 40 750 Td %s ET" % b" ".join(b"(%s) '" % x for x in lines(1))

    files = {
        "PDF of 2 pages": lambda times: pdf(*[pdf_page() for _ in range(2 * times)]),
        "Word file of 2 pages": lambda times: docx(
            "".join(paragraph(line.decode()) for line in lines(2 * times))
        ),
        "HTML of 2 pages": lambda times: b"<html><p>" + b"<p>".join(lines(2 * times)),
        "picture of 500 KB": lambda times: b"\x89PNG\0" + chance.randbytes(500_000 * times),
    }
    rows = []
    for name, make in files.items():
        rows.append([name])
        for times in (1, 10):
            mails = [with_attachment(entry, make(times)) for entry in new[:21]]
            classify(model, mails[:1])
            rows[-1].append(classify(model, mails[1:]).wall * 1e3)
    print_table(["attachment", "ms a mail", "at ten times the size"], rows)
