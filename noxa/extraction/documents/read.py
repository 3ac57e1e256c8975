"""The one entry to the readers, each of which is imported only when it is needed."""

from __future__ import annotations

from importlib import import_module

from noxa.core.source import Source, Unextractable
from noxa.extraction.documents.detect import Kind
from noxa.extraction.documents.document import Document, corrupt

# For each kind: the module, its function, and what users call such a file.
_READERS = {
    "pdf": ("pdf.read", "read_pdf", "PDF"),
    "docx": ("word.read", "read_docx", "Word file"),
    "xlsx": ("sheets.read", "read_xlsx", "Excel file"),
    "csv": ("delimited", "read_csv", "CSV file"),
    "tsv": ("delimited", "read_tsv", "TSV file"),
    "markdown": ("passthrough", "read_markdown", "markdown file"),
    "text": ("passthrough", "read_text", "text file"),
    "json": ("passthrough", "read_json", "JSON file"),
}


def read_document(source: Source, kind: Kind) -> Document:
    """Raises Unextractable for a file that is corrupt, locked, scanned or over a limit."""
    module, function, name = _READERS[kind]
    reader = getattr(import_module(f"{__package__}.{module}"), function)
    try:
        document: Document = reader(source)
    except Unextractable:
        raise
    except Exception as error:
        # Parsers raise every type of exception on a damaged file.
        raise corrupt(name, str(error) or type(error).__name__) from error
    return document
