"""The built-in spider `news`, with its site rules, tables and commands."""

from streamspider.plugins import PLUGINS

# A site is the repeating task `site:NAME`, and its rules are that task's definition.
SITE_PREFIX = PLUGINS["news"].id_prefix
# With a site's name, it counts a round's lists that link to articles which that site has stored.
STORED_BY = "stored_by:"
