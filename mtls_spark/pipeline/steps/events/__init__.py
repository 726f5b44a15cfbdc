"""Step 3: cluster the sentences into events."""
