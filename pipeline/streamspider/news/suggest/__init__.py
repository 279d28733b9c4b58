"""Draft a site's rules from a few of its pages."""

from streamspider.news.suggest.draft import Suggestion, draft_rules, suggest
from streamspider.news.suggest.survey import MAX_SAMPLED_PAGES

__all__ = ["MAX_SAMPLED_PAGES", "Suggestion", "draft_rules", "suggest"]
