"""Fitting the scorers of entries and headlines, and drawing samples to judge them by."""
