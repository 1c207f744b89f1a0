"""The one reader of review files: CSV, TSV, JSON, JSON Lines, Parquet and xlsx, compressed or not.

`formats` turns a file into records, `columns` picks our fields out of them, `values`, `dates` and `labels`
read what people type, and `reader` makes reviews of the result.
"""

from unshill.files.options import FileOptions
from unshill.files.reader import read_labelled, read_partly_labelled, read_reviews
from unshill.files.rows import BadRow

__all__ = ["BadRow", "FileOptions", "read_labelled", "read_partly_labelled", "read_reviews"]
