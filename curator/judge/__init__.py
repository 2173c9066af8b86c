"""Deciding what an excerpt teaches."""
