import pytest

from siftline.config import load_config
from siftline.errors import ConfigError
from siftline.kafka.topics import names


def named(*settings):
    return names(load_config(None, settings, {}))


def test_a_shadow_shares_only_the_inputs_and_the_journal():
    settings = ["topics.verdicts=out", "topics.documents=in", "topics.labels.Spam=junk"]
    live, shadow = vars(named(*settings)), vars(named(*settings, "journal.shadow=new"))
    assert {name for name in live if live[name] == shadow[name]} == {
        "documents",
        "feedback",
        "journal",
    }
    assert (live["verdicts"], live["labels"]) == ("out", {"spam": "junk"})


@pytest.mark.parametrize("setting", ["topics.verdicts", "topics.labels.spam"])
def test_output_cannot_feed_back_into_the_input(setting):
    with pytest.raises(ConfigError, match=r"siftline\.documents cannot serve two purposes"):
        named(f"{setting}=siftline.documents")
