"""From the method's tables to a run's: lasting ids, changes and files."""
