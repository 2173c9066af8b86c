"""The resident server, which holds the store and the model so that a question need not load them."""
