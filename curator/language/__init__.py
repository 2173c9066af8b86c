"""Sentences, terms, claims and shell commands: pure functions on text."""
