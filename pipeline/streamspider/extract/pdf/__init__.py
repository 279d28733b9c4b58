"""The text of a PDF."""

from streamspider.extract.pdf.reading import Pdf, is_pdf, read_pdf

__all__ = ["Pdf", "is_pdf", "read_pdf"]
