"""Small source files, and a small model to classify them with."""

import io
import zipfile
from collections import Counter

import openpyxl

from classificoogle.domain.page import Skip
from classificoogle.domain.weights import DEFAULT_WEIGHTS
from classificoogle.features.terms.analyser import terms
from classificoogle.methods.contract import Recipe
from tests.support.datasets import Terms, fit_terms

TOPICS = {
    "Cuisine française": "butter flour oven sauce garlic",
    "Robotics": "robot servo sensor motor gripper",
    "=1+1": "sheet cell formula column pivot",
}


def topic_page(category):
    return f"<html><title>{TOPICS[category]}</title><p>{TOPICS[category]}</p></html>"


def topic_model():
    vectors = [
        Terms(f"{name}{n}", name, f"site{n}", {"text": dict(Counter(terms(words)))})
        for name, words in TOPICS.items()
        for n in range(12)
    ]
    return fit_terms(vectors, Recipe("centroid"), DEFAULT_WEIGHTS, TOPICS.values()).model


def brief(entries, *fields):
    """The named fields of each page, and the code of each skipped record."""
    return [
        entry.code if isinstance(entry, Skip) else tuple(_field(entry, name) for name in fields)
        for entry in entries
    ]


def _field(page, name):
    return getattr(page.labels if name in page.labels._fields else page, name)


def write_workbook(path, rows, **more_sheets):
    """A cell given as (text, address) is a hyperlink."""
    book = openpyxl.Workbook()
    for title, content in {None: rows, **more_sheets}.items():
        sheet = book.create_sheet(title) if title else book.active
        for line, row in enumerate(content, start=1):
            for column, value in enumerate(row, start=1):
                text, address = value if isinstance(value, tuple) else (value, None)
                cell = sheet.cell(line, column, text)
                if address:
                    cell.hyperlink = address
    book.save(path)
    return path


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def warc_record(kind, url, block):
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\n"
        f"Content-Type: application/http; msgtype={kind}\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def warc_response(url, body, *headers, status=200, content_type="text/html"):
    lines = [f"HTTP/1.1 {status} X", f"Content-Type: {content_type}", *headers, "", ""]
    return warc_record("response", url, "\r\n".join(lines).encode() + body)
