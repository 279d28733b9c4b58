"""Why a site's rules leave a link out, beside the reasons of policy/left_out.py."""

REASONS = {
    "ignore": 'it matches "ignore"',
    "unmatched": 'it matches neither "follow" nor "articles"',
    "no_article": 'it does not match "articles"',
    "max_age": 'it is older than "max_age"',
    "archive": "it is left to the archive",
    "postponed": 'it is past "depth" or "max_pages" for this round',
    "resting": "it gave no article in several recent rounds",
}
