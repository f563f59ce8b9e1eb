"""Raw messages to records, and a verdict back into a message.

`records.py` reads a message: `original.py` undoes what mail stores did, `mime.py` and `decoding.py` take it apart,
`shown.py` keeps what its recipient sees, `disguises.py` restores its letters, and `fields.py` makes the fields.
`letters.py` has the letters that count as plain ones.
`released.py` and `released_mime.py` read it as the first release did, for its models.
`filter.py` gives a model's verdict, and `headers.py` writes it. The classifier is `classifiers/naive_bayes/mail.py`.
"""
