"""Passes over every character of an article, which `re` and Python loops would make many times slower."""
