"""Offline work: training, evaluation and retraining. Needs the `train` extra."""
