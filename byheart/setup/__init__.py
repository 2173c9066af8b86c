"""Wiring byheart into the agents, and checking that it works."""
