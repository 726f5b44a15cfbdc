"""The words, names and wording of languages other than English."""
