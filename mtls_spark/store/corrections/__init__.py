"""What people ask of a folder after a run: edits and takedowns."""
