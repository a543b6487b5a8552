"""An example plugin. The entry point in pyproject.toml leads Siftline here."""

from siftline.plugin import StageType, hookimpl
from siftline_example.centroid import Centroid
from siftline_example.unmask import unmask


@hookimpl
def siftline_stages() -> list[StageType]:
    return [unmask, Centroid]
