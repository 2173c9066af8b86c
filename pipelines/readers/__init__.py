"""From an agent's files to turns. Nothing outside this package knows an agent's format."""
