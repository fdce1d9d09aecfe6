"""Files on disk and on the web: atomic writes, locks, the cache and downloads."""

from keras_nli.storage.files import (
    atomic,
    cache_folder,
    cache_path,
    checksum,
    fingerprint,
    is_disk_full,
    locked,
    read_json,
    remove,
    remove_partial,
    temporary_twin,
    write_bytes,
    write_json,
    write_text,
)

__all__ = [
    "atomic",
    "cache_folder",
    "cache_path",
    "checksum",
    "fingerprint",
    "is_disk_full",
    "locked",
    "read_json",
    "remove",
    "remove_partial",
    "temporary_twin",
    "write_bytes",
    "write_json",
    "write_text",
]
