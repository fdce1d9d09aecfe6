"""Extracts the text of PDF and Word files, with the libraries of the extra `documents`."""

import io
import logging
import zipfile
from collections.abc import Iterator

from lxml import etree

from keras_nli.errors import UserError, import_extra

# Unpacked, a PDF's drawing commands or a Word file's XML. A book of 500 pages has about 10 MB.
MAX_MARKUP_BYTES = 50_000_000
_TOO_LARGE = f"its pages unpack to over {MAX_MARKUP_BYTES // 10**6} MB. Give only a part of it."
_NOT_WORD = "this archive is not a Word file. Save the document as .docx, PDF, HTML or text."
_WORD = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}
_HIDDEN_RUNS = "//w:r[w:rPr/w:vanish[not(@w:val='0' or @w:val='false' or @w:val='off')]]"
_STYLES = "p[style-name='Title'] => h1:fresh"


def pdf_pages(content: bytes) -> Iterator[str]:
    """The text of each page."""
    pypdf = import_extra("pypdf", "documents")
    logging.getLogger("pypdf").setLevel(logging.ERROR)  # It warns of every flaw that it repairs.
    try:
        pages, size = pypdf.PdfReader(io.BytesIO(content)).pages, 0
        for page in pages:
            commands = page.get_contents()
            size += 0 if commands is None else len(commands.get_data())
            if size > MAX_MARKUP_BYTES:
                raise UserError(_TOO_LARGE)
        for page in pages:
            yield page.extract_text()
    except pypdf.errors.LimitReachedError:
        raise UserError(_TOO_LARGE) from None
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError):
        raise UserError("this PDF is encrypted. Save a copy without protection.") from None
    except UserError:
        raise
    except Exception as error:  # A damaged file makes it raise errors of many kinds.
        raise UserError(f"this PDF is damaged ({error}).") from None


def word_as_html(content: bytes) -> str:
    """A .docx file as HTML, without its pictures, comments, or hidden or deleted text."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            visible = _without_hidden_text(archive)
        mammoth = import_extra("mammoth", "documents")
        converted = mammoth.convert_to_html(visible, style_map=_STYLES, convert_image=lambda _: [])
    except UserError:
        raise
    except Exception as error:  # As above.
        raise UserError(f"this Word file is damaged ({error}).") from None
    return str(converted.value)


def _without_hidden_text(archive: zipfile.ZipFile) -> io.BytesIO:
    """A copy of the archive's XML. mammoth would convert hidden text like any other."""
    parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
    if not any(part.filename.startswith("word/") for part in parts):
        raise UserError(_NOT_WORD)
    if sum(part.file_size for part in parts) > MAX_MARKUP_BYTES:
        raise UserError(_TOO_LARGE)
    parser = etree.XMLParser(resolve_entities=False)
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as written:
        for part in parts:
            root = etree.fromstring(archive.read(part), parser)
            for run in root.xpath(_HIDDEN_RUNS, namespaces=_WORD):
                run.clear()
            written.writestr(part.filename, etree.tostring(root))
    return copy
