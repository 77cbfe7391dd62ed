"""Small PDF files, written by hand."""

import zlib

FONT = b"<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
# Valid in form. No password gives these hashes, the empty one included.
LOCKED = b"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%b> /U <%b> >>" % (
    b"11" * 32,
    b"22" * 32,
)


def printed(*lines):
    """The drawing commands of a page with these lines."""
    shown = b" ".join(b"<%b> Tj T*" % line.encode("ascii").hex().encode() for line in lines)
    return b"BT /F 10 Tf 12 TL 40 800 Td %b ET" % shown


def pdf(*pages, title=None, trailer=b""):
    """A file with a page for each string of drawing commands."""
    kids = b" ".join(b"%d 0 R" % (4 + 2 * n) for n in range(len(pages)))
    named = b"/Title <feff%b>" % title.encode("utf-16-be").hex().encode() if title else b""
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Count %d /Kids [%b] >>" % (len(pages), kids),
        b"<< %b >>" % named,
    ]
    for commands in pages:
        stream = zlib.compress(commands, 1)
        objects += [
            b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources %b "
            b"/Contents %d 0 R >>" % (FONT, len(objects) + 2),
            b"<< /Length %d /Filter /FlateDecode >>\nstream\n%b\nendstream" % (len(stream), stream),
        ]
    content, table = b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n", b"0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(content)
        content += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    size = len(objects) + 1
    return content + (
        b"xref\n0 %d\n%btrailer\n<< /Size %d /Root 1 0 R /Info 3 0 R %b >>\n"
        b"startxref\n%d\n%%%%EOF\n" % (size, table, size, trailer, len(content))
    )


def slow_pdf(pages):
    """Each page takes PDFium a tenth of a second or more, and little memory."""
    return pdf(*[printed("Robots") + b" q Q" * 1_000_000] * pages)
