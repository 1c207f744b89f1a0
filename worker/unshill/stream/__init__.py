"""The Kafka worker. Start at `worker.py`, which holds the whole loop."""
