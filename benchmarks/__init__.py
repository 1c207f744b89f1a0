"""Measurements of quality and speed. docs/quality.md and docs/speed.md give the commands."""
