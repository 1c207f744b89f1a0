"""History on Kafka: each worker appends what it scored to one topic, and every worker reads all of it."""
