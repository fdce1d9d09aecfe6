"""Reads claims, with their documents and questions, from a file or from memory."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from keras_nli.data.cells import cell_structure, cell_text, cell_value, checked_text, exact_text
from keras_nli.data.columns import Field
from keras_nli.data.formats.input_file import InputFile
from keras_nli.data.labels import fold_name
from keras_nli.data.rows import Row, RowReader, one_for_each
from keras_nli.data.source import Source
from keras_nli.errors import UserError
from keras_nli.verification.document_files import read_document, read_documents
from keras_nli.verification.documents import Document, documents_of
from keras_nli.verification.findings import Claim
from keras_nli.verification.statements import read_statements

# RAGAS's and DeepEval's names come first: beside them, `context` and `answer` are references.
_PASSAGES = "retrieved_contexts retrieval_context contexts documents passages docs chunks"
_DOCUMENT = "document doc article context evidence passage premise source_text sources source text"
_CLAIMS = "claim response actual_output summary answer statement hypothesis output completion text"
_TABLE_RULE = re.compile(r"-:? ?\| ?:?-")
_ANSWER_FILES = (".md", ".markdown")


def _read_document(value: Any, column: str) -> Any:
    document = cell_structure(value, column)
    if isinstance(document, str) and fold_name(column) == fold_name("retrieval_context"):
        # DeepEval joins the passages with bars in CSV and JSON Lines. A table's bars are its own.
        passages = document.split("|")
        return passages if len(passages) > 1 and not _TABLE_RULE.search(document) else document
    return document


def _read_question(value: Any, column: str) -> str:
    """The question, which in a list of a conversation's messages is the user's last."""
    if isinstance(value := cell_value(value, column), list):
        asked = [
            m
            for m in value
            if isinstance(m, dict) and m.get("role", m.get("type")) in ("user", "human")
        ]
        value = asked[-1].get("content") if asked else None
    return "" if isinstance(value, list | dict) else cell_text(value, column)


_OWN_DOCUMENT = Field("document", f"{_PASSAGES} {_DOCUMENT}", required=True, read=_read_document)
_UNUSED_DOCUMENT = Field("document", f"{_PASSAGES} document", read=cell_value)
_FIELDS = (
    Field("claim", _CLAIMS, required=True, read=exact_text),
    Field("question", "question user_input query input", read=_read_question),
    Field("label", "gold_label label supported labels", read=cell_value),
)


class ClaimRows:
    """The rows of a source, each with its documents and question.

    Args:
        source: The claims. A Markdown file is one claim.
        document: What `verify` takes, or None if each row has its own.
        question: One for all the rows, one for each, or None if each row has its own.

    Attributes:
        shared: The documents of every row, if they all have the same.
    """

    def __init__(self, source: Source, document: Any = None, question: Any = None) -> None:
        if not source.in_memory and Path(source.path).suffix.lower() in _ANSWER_FILES:
            if document is None:
                raise UserError(f"{source.path} is one answer, so it needs a document.")
            answer = read_document(InputFile(source)).text
            source = Source([answer], name=str(source.path))
        fields = [_OWN_DOCUMENT if document is None else _UNUSED_DOCUMENT, *_FIELDS]
        self.reader = RowReader(source, fields)
        self.shared = _shared_documents(document, source.encoding)
        self._document, self._question = document, question

    def __iter__(self) -> Iterator[Row]:
        rows: Iterable[Row] = self.reader
        if self._document is not None:
            rows = self._telling_of_unused_documents(rows)
            rows = _given(rows, "document", self.shared or self._document, bool(self.shared))
        if self._question is not None:
            rows = _given(rows, "question", self._question, isinstance(self._question, str))
        return iter(rows)

    def claim(self, row: Row, language: str) -> Claim:
        question = checked_text(row["question"] or "", f"Question {row.id}")
        documents = self.shared or documents_of(row["document"], f"Document {row.id}")
        return Claim(row.id, read_statements(row["claim"], question, language), documents, question)

    def _telling_of_unused_documents(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            if column := row.found.get("document"):
                self.reader.tell(f"the column '{column}' is not read, since a document was given.")
            yield row


def _shared_documents(document: Any, encoding: str | None) -> tuple[Document, ...]:
    if isinstance(document, str | dict):
        return documents_of(document, "The document")
    paths = document if isinstance(document, list | tuple) else [document]
    if paths and all(isinstance(path, os.PathLike) for path in paths):
        return read_documents(paths, encoding)
    return ()


def _given(rows: Iterable[Row], field: str, given: Any, is_shared: bool) -> Iterator[Row]:
    values: Iterator[tuple[Row, Any]]
    if is_shared:
        values = ((row, given) for row in rows)
    elif isinstance(given, Iterable) and not (
        isinstance(given, bytes) or hasattr(given, "columns")
    ):
        values = one_for_each(rows, given, f"{field}s")
    else:
        raise UserError(
            f"The {field} must be a string or an iterable with one for each claim, such as one "
            f"column of a table, not {type(given).__name__}."
        )
    return (replace(row, fields={**row.fields, field: value}) for row, value in values)
