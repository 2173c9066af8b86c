"""Making the local judge's model. docs/local-judge.md has the steps."""
