"""What a timeline prints: its sentences, dates, evidence, name and headlines. docs/method.md tells the method."""
