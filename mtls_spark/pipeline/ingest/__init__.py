"""From the user's files to stored records."""
