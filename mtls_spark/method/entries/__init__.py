"""What a timeline prints: its sentences, dates, evidence, name and headlines. docs/entries.md tells the method."""
