"""Stage two: events into threads, threads into chapters, chapters into stories. docs/stories.md tells the method."""
