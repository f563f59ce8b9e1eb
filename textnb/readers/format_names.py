"""The values of `--input-format`. It imports nothing, so that `--help` can list them."""

FORMATS = (
    *("csv", "tsv", "raw-tsv", "jsonl", "json", "parquet", "xlsx"),
    *("fasttext", "lines", "text", "html", "mail", "mbox"),
)
