"""Computing only what an earlier run has not. docs/architecture.md explains shelves, tallies and memos."""
