"""Reading a crawl: its formats, its dates and its copies."""
