"""A Python job for the benchmark: it works on batches of records, and logs a line for each."""

import json
import logging
import zlib

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
for batch in range(4000):
    records = [{"id": batch * 100 + i, "score": i / 7, "tags": ["a", "b"]} for i in range(100)]
    packed = zlib.compress(json.dumps(records).encode())
    logging.info("batch %d packed into %d bytes", batch, len(packed))
