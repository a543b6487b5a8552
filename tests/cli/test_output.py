import json
import sys

from siftline.cli.output import VerdictTable, print_json, print_table, progress, safe
from siftline.documents import Explanation, ModelVersion, Reason, Verdict

HOSTILE = "\x1b[2J\x9b\u202e[bold]é:smile:\n"
SHOWN = r"\x1b[2J\x9b\u202e[bold]é:smile:\n"


def test_controls_are_spelled_out():
    assert safe(HOSTILE) == SHOWN


def test_tables_keep_text_as_text(capsys):
    print_table([HOSTILE], [[HOSTILE]], title=HOSTILE)
    assert capsys.readouterr().out.splitlines() == [SHOWN] * 3


def test_verdicts_keep_text_as_text_under_one_header(capsys):
    why = Explanation(HOSTILE, "ham", 1.0, [Reason(HOSTILE, 0.75)], [], 0.25)
    verdict = Verdict(
        HOSTILE, None, "unsure", {HOSTILE: 0.7, "ham": 0.3}, None, ModelVersion(0), why
    )
    table = VerdictTable()
    table.print([verdict])
    table.print([verdict])
    shown = capsys.readouterr().out
    assert (shown.count(SHOWN), shown.count("status"), shown.count("\x1b")) == (8, 1, 0)


def test_json_on_a_terminal_is_safe_and_means_the_same(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_json([HOSTILE, HOSTILE])
    lines = capsys.readouterr().out.splitlines()
    assert [json.loads(line) for line in lines] == [HOSTILE] * 2
    assert all(line.isprintable() for line in lines)


def test_progress_shows_only_on_a_terminal(capsys, monkeypatch):
    assert list(progress([[1], [2]], "Reading")) == [[1], [2]]
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert list(progress([[1], [2]], "Reading")) == [[1], [2]]
    assert "Reading" in capsys.readouterr().err
