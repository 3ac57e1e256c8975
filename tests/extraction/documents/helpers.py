import zipfile
from io import BytesIO
from pathlib import Path

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from noxa.core.options import ContentOptions
from noxa.core.source import Source
from noxa.extraction.extract import extract

FIXTURES = Path(__file__).parents[2] / "fixtures" / "documents"
FONTS = {"R": "Helvetica", "B": "Helvetica-Bold", "I": "Helvetica-Oblique", "M": "Courier"}


def page_of(body, name=None, content_type=None, url=None, **options):
    return extract(Source(body, url, content_type, name), ContentOptions(**options)).page


def markdown_of(body, name=None):
    page = page_of(body, name)
    assert page.outcome == "ok", page.error
    return page.content.markdown


def fixture(name):
    return (FIXTURES / name).read_bytes()


def saved(document):
    """The bytes of anything that can write itself to a file."""
    file = BytesIO()
    (document.save if hasattr(document, "save") else document.write)(file)
    return file.getvalue()


def zipped(parts):
    file = BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return file.getvalue()


def unzipped(body):
    with zipfile.ZipFile(BytesIO(body)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(f"/{value}") if type(value) is str else value
            for key, value in entries.items()
        }
    )


def text(x, y, words, size=10, font="R"):
    """PDF instructions that draw words, `y` points below the top of a letter page."""
    return f"BT /{font} {size} Tf {x} {792 - y} Td ({words}) Tj ET\n"


def lines(x, y, *all_words, **style):
    return "".join(text(x, y + 12 * n, words, **style) for n, words in enumerate(all_words))


def pdf_writer(*contents):
    writer = PdfWriter()
    fonts = {
        key: names(Type="Font", Subtype="Type1", BaseFont=name, Encoding="WinAnsiEncoding")
        for key, name in FONTS.items()
    }
    for content in contents:
        page = writer.add_blank_page(612, 792)
        page[NameObject("/Resources")] = names(Font=names(**fonts))
        stream = DecodedStreamObject()
        stream.set_data(content.encode("cp1252"))
        page.replace_contents(stream)
    return writer


def pdf(*contents):
    return saved(pdf_writer(*contents))
