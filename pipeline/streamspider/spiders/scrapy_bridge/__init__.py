"""Runs Scrapy spiders: their requests, responses and pipelines, without Scrapy's engine."""

import scrapy

from streamspider.errors import InputError

if scrapy.version_info < (2, 19):
    raise InputError(
        f"Scrapy {scrapy.__version__} is installed, but 2.19 or later is needed: "
        "pip install 'streamspider[scrapy]'"
    )
