"""The orchestrator, left running among seeded faults."""
