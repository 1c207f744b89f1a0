"""The plain stack in an exactly-once kafka-python loop. Prints reviews a processor second."""

import json
import pickle
import sys
import time
from pathlib import Path

from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata

from benchmarks.speed.plain import BATCH

servers, source, flagged, model, count = sys.argv[1:]
stack = pickle.loads(Path(model).read_bytes())
stack.score([{"review_id": 0, "text": "Warm it up."}])
consumer = KafkaConsumer(
    source, bootstrap_servers=servers, group_id="plain", enable_auto_commit=False,
    auto_offset_reset="earliest", isolation_level="read_committed", max_poll_records=BATCH,
)  # fmt: skip
producer = KafkaProducer(bootstrap_servers=servers, transactional_id="plain", retry_backoff_ms=5)
producer.init_transactions()
done = start = 0
while done < int(count):
    if not (polled := consumer.poll(1000)):
        continue
    start = start or time.process_time()
    events = [json.loads(record.value) for records in polled.values() for record in records]
    verdicts = stack.score(events)
    producer.begin_transaction()
    for event, verdict in zip(events, verdicts, strict=True):
        if verdict["decision"] == "flag":
            producer.send(flagged, json.dumps(verdict | {"review": event}).encode())
    offsets = {partition: OffsetAndMetadata(own[-1].offset + 1, "", -1) for partition, own in polled.items()}
    producer.send_offsets_to_transaction(offsets, consumer.group_metadata())
    producer.commit_transaction()
    done += len(events)
print(done / (time.process_time() - start))
