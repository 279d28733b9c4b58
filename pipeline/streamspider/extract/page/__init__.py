"""All that one page or file says, whatever its kind."""

from streamspider.extract.page.content import Content, content_of_file, content_of_html

__all__ = ["Content", "content_of_file", "content_of_html"]
