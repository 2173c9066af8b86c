"""Batch jobs that feed the memory."""
