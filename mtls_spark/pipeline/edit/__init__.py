"""An editor's corrections: making them, and saying how they stand."""
