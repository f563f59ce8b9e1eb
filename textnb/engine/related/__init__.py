"""Related records, which are held out together. Start at `relations.py`.

`near_duplicates.py` finds near copies, with `near_texts.py`, `near_rows.py` and `near_bags.py`; `equal_rows.py` judges
exact ones. `group_sample.py` applies that to a training sample, with `second_pass.py` for relatives outside it, and
keeps the result as `sample_groups.py` has it. `earlier_records.py` is for `learn`.
"""
