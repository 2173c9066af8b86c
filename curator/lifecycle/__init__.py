"""What happens to a memory: saving, replacing, linking, forgetting."""
