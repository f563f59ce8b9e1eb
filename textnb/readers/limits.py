"""How much is read at a time, and how much is too much."""

PART_BYTES = 1 << 20
SAMPLE_BYTES = 1 << 16  # what the format and the columns are judged from
SAMPLE_ROWS = 200

RECORD_BYTES = 256 << 20
COLUMNS = 100_000
JSON_DEPTH = 200  # Deeper values are read until the interpreter's stack runs out, which depends on its version.
WHOLE_BYTES = 1 << 30  # of a workbook unpacked, or of Parquet that is piped: these are read in one piece
SHEET_CELLS = 50_000_000


def too_long(place: str) -> str:
    return f"{place}: a record is longer than the limit of {RECORD_BYTES >> 20} MB; split it, or check --input-format"
