"""From transcripts to memories, exactly once."""
