"""Step 1: clean each record, and settle which of them are the articles to use, and which lines are boilerplate."""
