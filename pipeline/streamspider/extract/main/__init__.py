"""A page's main content, without its menus, adverts and other furniture."""

from streamspider.extract.main.content import MainContent, main_content, main_element
from streamspider.extract.main.manuals import is_manual

__all__ = ["MainContent", "is_manual", "main_content", "main_element"]
