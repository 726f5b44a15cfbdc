"""Verifying an output folder, and repairing it."""
