"""From review text to flat arrays of tokens."""
