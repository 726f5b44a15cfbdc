"""Timelines from a crawl of news articles."""
