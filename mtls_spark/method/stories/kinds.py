"""What a group of articles may turn out to be."""

STORY, TOPIC = "story", "topic"  # the two levels, and the values of `timelines.kind`

# The values of `articles.unplaced`.
NO_SENTENCE = "no usable sentence"
ALONE = "too few reports"
ROUTINE = "routine"
BEAT = "beat"
NO_ENTRY = "nothing to print"

OUTLETS = 3  # an event that so many independent outlets report is news, whatever its group looks like
