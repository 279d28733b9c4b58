"""A page's main content, without its menus, adverts and other furniture."""

from streamspider.extract.main.content import MainContent, main_content, main_element

__all__ = ["MainContent", "main_content", "main_element"]
