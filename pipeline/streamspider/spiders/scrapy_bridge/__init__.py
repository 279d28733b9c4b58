"""Runs Scrapy spiders: their requests, responses and pipelines, without Scrapy's engine."""
