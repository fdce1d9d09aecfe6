"""Files on disk and on the web: atomic writes, locks, the cache and downloads."""

from keras_nli.storage.cache import remembered_checksum
from keras_nli.storage.files import (
    cache_folder,
    cache_path,
    checksum,
    fingerprint,
    locked,
    read_json,
    temporary_twin,
    writable_cache,
)
from keras_nli.storage.overwriting import check_output, check_outside
from keras_nli.storage.writing import (
    atomic,
    copy_permissions,
    is_disk_full,
    remove,
    scratch_folder,
    scratch_for,
    write_bytes,
    write_json,
    write_text,
)

__all__ = [
    "atomic",
    "cache_folder",
    "cache_path",
    "check_output",
    "check_outside",
    "checksum",
    "copy_permissions",
    "fingerprint",
    "is_disk_full",
    "locked",
    "read_json",
    "remembered_checksum",
    "remove",
    "scratch_folder",
    "scratch_for",
    "temporary_twin",
    "writable_cache",
    "write_bytes",
    "write_json",
    "write_text",
]
