"""Finding credentials: by their own form, by their place in a syntax, and by the words near them."""
