"""Reads documents from files and folders."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from keras_nli.console import notice
from keras_nli.data.compression import ZIP_SIGNATURE
from keras_nli.data.formats.input_file import InputFile
from keras_nli.data.source import Source
from keras_nli.errors import UserError
from keras_nli.verification.documents import MAX_CHARACTERS, TOO_LONG, Document, Format
from keras_nli.verification.formats.office import pdf_pages, word_as_html

# One file, decompressed. A PDF or Word file may be mostly pictures.
MAX_FILE_BYTES = 100_000_000

# The files of a folder that are read, and how.
_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".json", ".jsonl", ".pdf", ".docx"), "any"),
    **dict.fromkeys((".txt", ".text", ".rst"), "text"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".csv", ".tsv"), "table"),
}
_OLD_OFFICE_SIGNATURES = (b"\xd0\xcf\x11\xe0", b"{\\rtf")
_NO_TEXT = "the document is empty. If it is a scan, recognise its text first."


def read_documents(paths: Iterable[str | Path], encoding: str | None) -> tuple[Document, ...]:
    """The documents of these files, and of all the files in these folders, each once."""
    documents: dict[str, Document] = {}
    room = MAX_CHARACTERS
    for given in map(Path, paths):
        has_text = False
        for path in _files_in(given) if given.is_dir() else [given]:
            file, identity = InputFile(Source(path, encoding=encoding)), os.path.realpath(path)
            document = documents.get(identity) or read_document(file, room)
            if not document.text.strip():
                if path == given:
                    raise file.error(None, _NO_TEXT)
                file.tell(_NO_TEXT)
                continue
            has_text = True
            if identity not in documents:
                documents[identity] = document
                room -= len(document.text)
        if not has_text:
            raise UserError(f"{given} holds no text, Markdown, HTML, JSON, CSV, PDF or Word file.")
    return tuple(documents.values())


def read_document(file: InputFile, room: int = MAX_CHARACTERS) -> Document:
    """One file, which is refused if it has more than `room` characters."""
    with file.open() as opened:
        content = opened.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        problem = f"a document may have {MAX_FILE_BYTES // 10**6} MB, and its text less: {TOO_LONG}"
        raise file.error(None, problem)
    if content.startswith(_OLD_OFFICE_SIGNATURES):
        raise file.error(None, "save this document as .docx, PDF, HTML or text, with no password.")
    source = str(file.path)
    if content.startswith(b"%PDF"):
        return Document(source, _joined(_extracted(file, content), file, room), "text")
    if content.startswith(ZIP_SIGNATURE):
        return Document(source, _joined(_extracted(file, content), file, room), "html")
    format = _FORMATS.get(_suffix(file.path), "any")
    return Document(source, _joined(file.blocks(), file, room), format)


def _files_in(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        # Word keeps a lock file named ~$… beside each open document.
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    known = {path for path in found if path.is_file() and _suffix(path) in _FORMATS}
    if others := sorted(set(found) - known):
        notice(
            f"{folder}: files of other kinds are not read ({len(others):,}), such as {others[0]}."
        )
    return sorted(known)


def _suffix(path: Path) -> str:
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())).suffix


def _refuse_folder(error: OSError) -> None:
    raise UserError(f"{error.filename}: cannot be read ({error.strerror}).")


def _extracted(file: InputFile, content: bytes) -> Iterator[str]:
    try:
        if content.startswith(ZIP_SIGNATURE):
            yield word_as_html(content)
        else:
            # A sentence may run on over a page's end.
            yield from (f"{page.strip()}\n" for page in pdf_pages(content))
    except UserError as error:
        raise file.error(None, str(error)) from None


def _joined(parts: Iterable[str], file: InputFile, room: int) -> str:
    kept = []
    for part in parts:
        kept.append(part)
        if (room := room - len(part)) < 0:
            raise file.error(None, TOO_LONG)
    return "".join(kept)
