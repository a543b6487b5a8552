"""Typed settings, from a TOML file, the environment and the command line."""

from siftline.config.load import load_config
from siftline.config.schema import Config

__all__ = ["Config", "load_config"]
