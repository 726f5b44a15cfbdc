"""An output folder from night to night: settled history, edits, crashes, damage and old formats."""
