"""The Python API beside Vowpal Wabbit and bogofilter: raw bytes in, verdict out."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from fast_mail_parser import ParseError, parse_email

from report import print_table
from rivals import Bogofilter, VowpalWabbit
from sets import as_mail, distinct, documents, entries, halves, labels, with_attachment
from siftline import Model, load_config
from siftline.files import Entry
from siftline_plugins.mail import description
from siftline_plugins.mail.html import hiding, styles
from timing import Cost, Race, medians, timed

ROUNDS = 5
VW = "Vowpal Wabbit"
TEN_LINE_PLUGIN = Path(__file__).with_name("word_plugin.py")


def trained(known: list[Entry], *settings: str) -> Model:
    """A new model for each round, so that no cache has met the timed documents."""
    for module in (description, hiding, styles):
        for function in vars(module).values():
            if hasattr(function, "cache_clear"):
                function.cache_clear()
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
    split: tuple[list[Entry], list[Entry]],
    target: float,
    *settings: str,
    bogofilter: bool = False,
) -> Race:
    known, new = split
    with TemporaryDirectory() as folder:
        bulk = _bogofilter_in_bulk(Path(folder), known, new) if bogofilter else None

        def one_round() -> dict[str, Cost]:
            wabbit = VowpalWabbit(labels(known))
            wabbit.learn(documents(known), labels(known))
            costs = {"ours": job(trained(known, *settings), new), VW: job(wabbit, new)}
            return costs | ({"bogofilter": timed(bulk, len(new))} if bulk else {})

        costs = medians(one_round() for _ in range(ROUNDS))
    ours = costs.pop("ours")
    fastest = min(costs, key=costs.get)
    return Race(interface, name, fastest, ours, costs[fastest], target)


def _bogofilter_in_bulk(folder: Path, known: list[Entry], new: list[Entry]) -> Callable[[], object]:
    paths = [folder / f"{number}.eml" for number in range(len(known) + len(new))]
    for path, entry in zip(paths, known + new, strict=True):
        path.write_bytes(as_mail(entry.document))
    peer = Bogofilter(folder / "words")
    for label, option in (("spam", "-s"), ("ham", "-n")):
        peer.bulk([p for p, each in zip(paths, known, strict=False) if each.label == label], option)
    return partial(peer.bulk, paths[len(known) :], "-TT")


def races() -> Iterator[Race]:
    scoring = partial(race, "`Model.classify`", classify)
    for name in ("spamassassin", "csdmc2010"):
        yield scoring(name, halves(name), 3, bogofilter=True)
        yield race("score and learn", learn, name, halves(name), 2.5)
    known, new = halves("spamassassin")
    yield scoring("heavy HTML", (known, entries("modern-spam")), 2, bogofilter=True)
    chinese = "mail.default_charset=gb18030"
    yield scoring("ccert-zh", halves("ccert-zh"), 2, chinese, bogofilter=True)
    heavy = [with_attachment(entry, 5_000_000) for entry in new[:20]]
    yield scoring("5 MB attachments", (known[:500], heavy), 2, bogofilter=True)
    for name in ("sms-spam", "ag-news"):
        yield scoring(name, halves(name), 1)
        yield scoring(f"{name}, fixed language", halves(name), 3, "language.fixed=en")
    yield race("one document a call", classify_singly, "spamassassin", (known, new), 1)


def costs() -> None:
    """Where the time goes, and what explanations and a small plugin add."""
    known, new = halves("spamassassin")
    model = trained(known)
    before = dict(model.pipeline.seconds)
    plain = classify(model, new).cpu
    spent = {name: (now - before[name]) / len(new) for name, now in model.pipeline.seconds.items()}
    rows = [[f"`{name}`", cost * 1e6, f"{cost / plain:.0%}"] for name, cost in spent.items()]

    def add(what: str, cost: float) -> None:
        rows.append([what, cost * 1e6, f"{cost / plain:.0%}"])

    add("all of `Model.classify`", plain)
    add("the floor: MIME parsing alone", timed(lambda: list(map(_parse, new)), len(new)).cpu)
    add("with explanations", classify(trained(known, "verdict.explain=true"), new[:500]).cpu)
    stages = [*model.config.pipeline[:6], "shorten", *model.config.pipeline[6:]]
    settings = f"plugins={TEN_LINE_PLUGIN}", f"pipeline={','.join(stages)}"
    add("with a Python plugin on words", classify(trained(known, *settings), new).cpu)
    print_table([f"{len(distinct('spamassassin')) // 2:,} mails", "µs a mail", "share"], rows)


def _parse(entry: Entry) -> object:
    try:
        return parse_email(entry.document.raw)
    except ParseError:
        return None
