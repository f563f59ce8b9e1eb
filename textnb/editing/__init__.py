"""Learn, forget and merge. The statistic afterwards is that of retraining; the tuned settings stay."""

from textnb.editing.learning import Edit, forget, learn
from textnb.editing.merging import merge
from textnb.editing.totals import editable

__all__ = ["Edit", "editable", "forget", "learn", "merge"]
