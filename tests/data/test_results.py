import numpy as np
import pandas as pd
import pytest

from textnb.data.results import index_of, pandas_frame, polars_frame

COLUMNS = {"label": np.array(["b", None], object), "probability": np.array([0.75, 0.5])}


def test_a_pandas_frame_joins_the_data_that_it_came_from():
    data = pd.DataFrame({"text": ["x", "y"]}, index=[9, 4])

    joined = data.sort_index().join(pandas_frame(COLUMNS, index_of(data["text"])))

    assert joined["probability"].to_dict() == {4: 0.5, 9: 0.75}


def test_a_list_has_no_index():
    assert index_of(["x"]) is None


def test_a_polars_frame_has_the_index_as_columns():
    pytest.importorskip("polars")
    index = pd.MultiIndex.from_tuples([(9, "u"), (4, "v")], names=[None, "label"])

    assert polars_frame(COLUMNS, index).rows(named=True) == [
        {"index": 9, "label_": "u", "label": "b", "probability": 0.75},
        {"index": 4, "label_": "v", "label": None, "probability": 0.5},
    ]
