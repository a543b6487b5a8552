"""Linear learners."""

from typing import Annotated

from siftline.plugin import StageType, about, hookimpl
from siftline_plugins.linear.bayes import NaiveBayes
from siftline_plugins.linear.learner import DescentLearner, DescentOptions


class LogisticOptions(DescentOptions, frozen=True):
    vote: Annotated[
        float, about("The weight of naive Bayes's vote, which is added to the score.", ge=0, le=100)
    ] = 1.0


class Logistic(DescentLearner[LogisticOptions]):
    """Online logistic regression, for two classes or many."""

    name = "logistic"
    options_type = LogisticOptions

    def __init__(self, options: LogisticOptions) -> None:
        super().__init__(options, hinge=False, vote=options.vote)


class Svm(DescentLearner[DescentOptions]):
    """An online support vector machine (hinge loss). Its probabilities are not calibrated."""

    name = "svm"
    options_type = DescentOptions

    def __init__(self, options: DescentOptions) -> None:
        super().__init__(options, hinge=True, vote=0.0)


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Logistic, Svm, NaiveBayes]
