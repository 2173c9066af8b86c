"""From a GitHub issue to a tested pull request."""
