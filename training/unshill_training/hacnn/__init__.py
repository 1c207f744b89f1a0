"""Train HACNN in torch, and export it."""
