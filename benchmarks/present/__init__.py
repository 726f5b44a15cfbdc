"""What readers get: the page, the feed and the reading commands."""
