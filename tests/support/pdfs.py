"""Small PDFs, written by hand."""

import io
import zlib

PICTURE = b"q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q"


def words(*lines):
    """A page's drawing that shows these lines."""
    shown = " ".join(f"({line}) Tj 0 -14 Td" for line in lines)
    return f"BT /F 12 Tf 72 720 Td {shown} ET".encode()


def pdf(*drawings, title="", packed=False):
    """One page for each drawing. `packed` drawings are deflated already."""
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(drawings)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(drawings)}>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        f"<</Title({title})>>".encode(),
    ]
    for drawing in drawings:
        data = drawing if packed else zlib.compress(drawing)
        objects.append(
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
            b"/Contents %d 0 R>>" % (len(objects) + 2)
        )
        objects.append(
            b"<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (len(data), data)
        )
    body, table = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, one in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, one)
    size = len(objects) + 1
    trailer = b"trailer\n<</Size %d/Root 1 0 R/Info 4 0 R>>" % size
    return b"%sxref\n0 %d\n%s%s\nstartxref\n%d\n%%%%EOF\n" % (body, size, table, trailer, len(body))


def locked(body, password):
    from pypdf import PdfWriter

    writer, out = PdfWriter(clone_from=io.BytesIO(body)), io.BytesIO()
    writer.encrypt(password, "the owner's")
    writer.write(out)
    return out.getvalue()
