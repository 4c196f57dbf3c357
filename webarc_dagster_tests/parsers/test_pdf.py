import pypdfium2
import pytest

from webarc_dagster.model import PAGE_BREAK, Rules
from webarc_dagster.parsers.examine import examine
from webarc_dagster.parsers.read import read

URL = "https://a.example/report"


def pdf(*pages: list[str], trailer_extra: str = "") -> bytes:
    """A PDF with these lines on its pages."""
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        "<< /Title (Annual report) /CreationDate (D:20240301120000Z) /ModDate (never) >>",
    ]
    for lines in pages:
        stream = (
            "BT /F 12 Tf 14 TL 72 720 Td " + "".join(f"({line}) Tj T* " for line in lines) + "ET"
        )
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {len(objects) + 2} 0 R"
            " /Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body = "%PDF-1.4\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 4 0 R {trailer_extra}>>\n"
    return f"{body}{table}{trailer}startxref\n{len(body)}\n%%EOF".encode()


def test_pages_keep_their_numbers_even_when_one_is_blank() -> None:
    extraction = read(pdf(["One", "Two"], [], ["Three"]), "application/octet-stream", URL)
    assert extraction.text.split(PAGE_BREAK) == ["One\nTwo", "", "Three"]
    assert (extraction.title, extraction.published) == ("Annual report", "2024-03-01")
    assert extraction.modified is None


def test_a_word_split_over_two_lines_is_whole_again() -> None:
    assert "extraction works" in read(pdf(["The extrac-", "tion works"]), None, URL).text


def test_a_scan_has_no_text_and_says_so() -> None:
    extraction = read(pdf([], []), "application/pdf", URL)
    assert extraction.text == ""
    assert "scan" in (extraction.note or "")


def test_a_locked_pdf_has_no_text_and_says_so() -> None:
    # The empty password does not give this /U entry, so a reader must ask for one.
    lock = f"/Filter /Standard /V 1 /R 2 /P -4 /O <{'1a' * 32}> /U <{'2b' * 32}>"
    locked = pdf(["Secret"], trailer_extra=f"/Encrypt << {lock} >> /ID [<01> <01>] ")
    examination = examine(locked, "application/pdf", URL, URL, Rules())
    assert (examination.extraction.text, examination.extraction.note) == (
        "",
        "the PDF needs a password",
    )
    assert examination.fault is None


def test_a_broken_pdf_raises() -> None:
    with pytest.raises(pypdfium2.PdfiumError):
        read(b"%PDF-1.4\nrubbish", "application/pdf", URL)
