"""What a web page says: its article, its headline and its statements of when it was published."""
