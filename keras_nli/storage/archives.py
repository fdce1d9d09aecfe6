"""Checks a zip archive, and takes one file out of it."""

import shutil
import zipfile
import zlib
from pathlib import Path

from keras_nli.console import stage
from keras_nli.errors import UserError
from keras_nli.limits import MAX_ARCHIVE_BYTES


def unpack(archive: Path, member: str, target: Path, last_cell: str | None = None) -> None:
    """Extract `member` of the archive to `target`.

    With `last_cell`, only the header and the rows whose last tab-separated cell equals it are kept.
    The caller chooses the target, so no path stored in the archive is ever written to.
    """
    try:
        with stage(f"Unpacking {member}"), zipfile.ZipFile(archive) as packed:
            # zipfile never yields more than the size that it reports here.
            if packed.getinfo(member).file_size > MAX_ARCHIVE_BYTES:
                raise UserError(
                    f"{member} in {archive} is over the limit of {MAX_ARCHIVE_BYTES:,} bytes."
                )
            with packed.open(member) as source, target.open("wb") as output:
                if last_cell is None:
                    shutil.copyfileobj(source, output)
                else:
                    ending = f"\t{last_cell}".encode()
                    output.write(source.readline())
                    output.writelines(line for line in source if line.rstrip().endswith(ending))
    except KeyError:
        raise UserError(f"{archive} does not hold {member}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UserError(f"{archive} is damaged ({error}). Delete it and try again.") from None


def is_intact(archive: Path) -> bool:
    """Whether this is a zip archive within the size limit, whose files all match their CRCs."""
    try:
        with zipfile.ZipFile(archive) as packed:
            size = sum(member.file_size for member in packed.infolist())
            return 0 < size <= MAX_ARCHIVE_BYTES and packed.testzip() is None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        return False
