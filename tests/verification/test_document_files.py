import gzip
import io
import sys
import zipfile

import pytest

from keras_nli import UserError
from keras_nli.console import recording
from keras_nli.verification import document_files
from keras_nli.verification.document_files import read_documents
from keras_nli.verification.formats import office
from keras_nli.verification.retrieval import DocumentIndex


def pdf(*lines):
    pypdf = pytest.importorskip("pypdf")
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def entries(**values):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in values.items()})

    writer, stream = pypdf.PdfWriter(), DecodedStreamObject()
    shown = " ".join(f"({line}) Tj T*" for line in lines)
    stream.set_data(f"BT /F 12 Tf 14 TL 50 700 Td {shown} ET".encode())
    font = entries(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page = writer.add_blank_page(600, 800)
    page.update(entries(Resources=entries(Font=entries(F=font))))
    page.replace_contents(stream)
    writer.write(content := io.BytesIO())
    return content.getvalue()


def archive(name, text):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as written:
        written.writestr(name, text)
    return content.getvalue()


def word(body):
    pytest.importorskip("mammoth")
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    xml = f'<document xmlns="{namespace}"><body>{body}</body></document>'
    return archive("word/document.xml", xml)


@pytest.fixture
def read(tmp_path):
    def premise(name, content):
        (tmp_path / name).write_bytes(content)
        return DocumentIndex(read_documents([tmp_path / name], None), "en").evidence("").premise

    return premise


@pytest.mark.parametrize(
    ("name", "content", "premise"),
    [
        ("a.TXT", b"Use <!-- this --> tag.", "Use <!-- this --> tag."),
        ("a.md", b"Use <!-- this --> *tags*.", "Use tags."),
        ("a.html.gz", gzip.compress(b"Owls <i>hunt</i>. *Go*.", mtime=0), "Owls hunt. *Go*."),
        ("a.txt", "Café’s open.".encode("utf-16"), "Café’s open."),
        ("a.json", b'{"fare": 9.90}', "fare: 9.90."),
        ("a.csv", b"Room;Beds\nLoft;5\n", "Room: Loft; Beds: 5."),
    ],
)
def test_a_file_is_read_as_its_reader_sees_it(read, name, content, premise):
    assert read(name, content) == premise


def test_a_pdf_keeps_its_lists(read):
    assert read("a.pdf", pdf("Never:", "- Swim.", "- Dive.")) == "Never swim. Never dive."


def test_a_word_file_keeps_its_tables_and_loses_its_hidden_text(read):
    def row(*cells):
        return f"<tr>{''.join(f'<tc><p><r><t>{cell}</t></r></p></tc>' for cell in cells)}</tr>"

    body = (
        "<p><r><t>Rates.</t></r><r><rPr><vanish/></rPr><t>Secret.</t></r></p>"
        f"<tbl>{row('Room', 'Beds', 'Baths')}{row('Loft', 5, 2)}</tbl>"
    )
    assert read("a.docx", word(body)).endswith("Rates. Room: Loft; Beds: 5; Baths: 2.")


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    with pytest.raises(UserError, match="'documents' extra"):
        read("a.pdf", b"%PDF-1.7")


def test_a_folder_gives_each_of_its_documents_once(tmp_path):
    (tmp_path / "inner").mkdir()
    for name, text in {
        "b.txt": "B.",
        "inner/a.MD": "A.",
        ".c.txt": "C.",
        "d.png": "D",
        "e.txt": "",
    }.items():
        (tmp_path / name).write_text(text)
    with recording() as notices:
        documents = read_documents([tmp_path, tmp_path / "b.txt"], None)
    assert [(each.source, each.text) for each in documents] == [
        (str(tmp_path / "b.txt"), "B."),
        (str(tmp_path / "inner/a.MD"), "A."),
    ]
    assert "d.png" in notices[0]
    assert "e.txt: the document is empty" in notices[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"\n", "empty"),
        (pdf, "If it is a scan"),
        (lambda: pdf("Cut.")[:200], "PDF is damaged"),
        (lambda: word("<p>"), "Word file is damaged"),
        (lambda: archive("xl/workbook.xml", "<a/>"), "not a Word file"),
        (lambda: b"{\\rtf1 Hello}", "save this document as"),
        (lambda: b"a " * 600, "characters in all"),
        (lambda: gzip.compress(b"a" * 10**6), "a document may have"),
        (lambda: pdf(*["a" * 50] * 30), "characters in all"),
        (lambda: pdf(*["a" * 50] * 100), "pages unpack to over"),
        (lambda: word("<p/>" * 10**4), "pages unpack to over"),
    ],
)
def test_a_file_that_is_unreadable_or_too_large_is_refused(read, monkeypatch, content, message):
    monkeypatch.setattr(document_files, "MAX_CHARACTERS", 1000)
    monkeypatch.setattr(document_files, "MAX_FILE_BYTES", 10_000)
    monkeypatch.setattr(office, "MAX_MARKUP_BYTES", 3000)
    with pytest.raises(UserError, match=f"manual.*{message}"):
        read("manual", content())
