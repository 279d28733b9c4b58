"""Runs Scrapy spiders: their requests, responses and pipelines, without Scrapy's engine."""

import scrapy

from streamspider.errors import InputError, the_extra

if scrapy.version_info < (2, 19):
    raise InputError(
        f"Scrapy {scrapy.__version__} is installed, but 2.19 or later is needed. "
        f"It comes with {the_extra('scrapy')}"
    )
