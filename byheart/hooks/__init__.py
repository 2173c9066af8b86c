"""The hook client, and what answers it."""
