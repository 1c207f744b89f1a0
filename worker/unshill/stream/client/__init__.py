"""kafka-python, made safe. Only this package touches its private parts, and `docs/delivery.md` says why."""
