"""Computing only what an earlier run has not. docs/method.md explains shelves, tallies and memos."""
