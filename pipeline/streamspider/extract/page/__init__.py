"""All that one page or file says, whatever its kind."""

from streamspider.extract.page.content import Content, content_of_html
from streamspider.extract.page.files import PDF_TYPES, content_of_file, is_readable

__all__ = ["PDF_TYPES", "Content", "content_of_file", "content_of_html", "is_readable"]
