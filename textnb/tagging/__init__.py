"""Multi-label models: a yes or no for each label."""

from textnb.tagging.model import Tagger
from textnb.tagging.state import TagState

__all__ = ["TagState", "Tagger"]
