"""Step 5: write each story's timeline, and rank them."""
