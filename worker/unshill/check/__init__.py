"""Test a deployment's settings with the worker's own code, and change nothing. `steps` has the order."""
