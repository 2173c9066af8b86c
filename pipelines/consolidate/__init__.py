"""Making the store better with age."""
