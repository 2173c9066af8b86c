"""Finding memories, and choosing which to hand to an agent."""
