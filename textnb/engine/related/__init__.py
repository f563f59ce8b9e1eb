"""Related records, which are held out together. Start at `relations.py`.

It finds copies with `near_texts.py`, `near_rows.py` and `equal_rows.py`. `group_sample.py` applies that to a training
sample, with `second_pass.py` for relatives outside it, and keeps the result as `sample_groups.py` has it.
`earlier_records.py` is for `learn`.
"""
