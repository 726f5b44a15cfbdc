"""Stage two: events into threads, threads into chapters, chapters into stories. docs/method.md tells the method."""
