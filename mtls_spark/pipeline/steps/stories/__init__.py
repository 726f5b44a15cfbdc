"""Step 4: find the stories, and the articles and events of each."""
