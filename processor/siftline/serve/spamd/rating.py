"""A verdict in SpamAssassin's terms: a score, a symbol and a report."""

import math

from msgspec import Struct

from siftline.documents import Verdict

REQUIRED = 5.0
LOWEST, HIGHEST = -10.0, 20.0
_NEAREST = 1e-15  # to 0 and 1, where the odds have no logarithm
_SHOWN_CHARACTERS = 50


class Rating(Struct, frozen=True, gc=False):
    score: float
    """With one decimal. It is REQUIRED or more exactly if the mail is sure spam."""
    symbol: str

    @property
    def is_spam(self) -> bool:
        return self.score >= REQUIRED


def rate(verdict: Verdict, threshold: float) -> Rating:
    """A point is a factor of e in the odds of spam, and `threshold` lies at REQUIRED."""
    if verdict.status == "untrained":
        return Rating(0.0, "SIFTLINE_UNTRAINED")
    distance = _log_odds(verdict.probabilities.get("spam", 0)) - _log_odds(threshold)
    score = round((REQUIRED + distance) * 10) / 10
    if verdict.label == "spam":
        return Rating(min(max(score, REQUIRED), HIGHEST), "SIFTLINE_SPAM")
    kind = {None: "UNSURE", "ham": "HAM"}.get(verdict.label, "OTHER")
    return Rating(min(max(score, LOWEST), REQUIRED - 0.1), f"SIFTLINE_{kind}")


def report(verdict: Verdict, rating: Rating) -> str:
    """For people. Words of the mail and labels are quoted, with their controls spelled out."""
    if verdict.status == "untrained":
        finding = "Siftline has too few labels to judge, and calls nothing spam."
    else:
        chance = verdict.probabilities.get("spam", 0)
        called = "spam" if rating.is_spam else "not sure to be spam"
        if verdict.label and not rating.is_spam:
            called = _quoted(verdict.label)
        finding = f"Siftline finds this mail {called}. The probability of spam is {chance:.4f}."
    # Programs that read SpamAssassin's reports look for this heading and table.
    lines = [
        finding,
        "",
        f"Content analysis details:   ({rating.score:.1f} points, {REQUIRED} required)",
        "",
        " pts rule name              description",
        f"{'-' * 4} {'-' * 22} {'-' * 50}",
        f"{rating.score:4.1f} {rating.symbol:22} The verdict of the classifier",
    ]
    if verdict.status != "untrained" and (why := verdict.explanation):
        for label, reasons in ((why.label, why.supporting), (why.over, why.opposing)):
            if reasons:
                lines += ["", f"For {_quoted(label)}:"]
                lines += [f"  {_quoted(each.feature)} {abs(each.weight):.2f}" for each in reasons]
    return "\n".join(lines) + "\n"


def _log_odds(probability: float) -> float:
    return math.log(max(probability, _NEAREST) / max(1 - probability, _NEAREST))


def _quoted(text: str) -> str:
    return repr(text[:_SHOWN_CHARACTERS])
