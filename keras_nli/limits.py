"""Limits on input, so that a wrong or damaged file cannot exhaust memory, and on threads."""

# One line, table row or JSON object. The longest in SNLI and MultiNLI are under 20,000.
MAX_ROW_CHARACTERS = 4_000_000
MAX_COLUMNS = 16_384
# Rows searched for the header, below titles and notes.
MAX_TITLE_ROWS = 50
# The most distinct classes. A column with more does not hold labels.
MAX_LABELS = 1_000
# Unpacked sizes. GloVe 840B, the largest download, unpacks to 5.6 GB.
MAX_ARCHIVE_BYTES = 16 * 2**30
MAX_WORKBOOK_BYTES = 2 * 2**30
# One JSON object that holds a whole table, such as COCO's captions, is read into memory.
MAX_JSON_CHARACTERS = 500_000_000
# A pipe has a limit because it is copied to a temporary file.
MAX_PIPE_BYTES = 4 * 2**30
MAX_PIXELS = 64_000_000


def usable_cores() -> int:
    """How many cores this process can keep busy, given its affinity and its container's quota."""
    import loky  # It takes a moment, and most commands never need it.

    return loky.cpu_count()
