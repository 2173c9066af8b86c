"""The language models that a judge can ask, and the meter in front of them."""
