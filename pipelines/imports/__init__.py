"""Reading other tools' memories."""
