"""What one would write without Siftline. `python loops.py KIND BOOTSTRAP PREFIX KNOWN.jsonl`"""

import base64
import json
import sys
from pathlib import Path
from tempfile import gettempdir

from confluent_kafka import Consumer, Producer

from rivals import River, VowpalWabbit
from sets import documents, labels
from siftline import Config, Document
from siftline.files import read_paths

kind, bootstrap, prefix, known_path = sys.argv[1:]
SOURCE, TARGET = f"{prefix}.documents", f"{prefix}.verdicts"


def taught(learner):
    known = list(read_paths([Path(known_path)], Config()))
    learner.learn(documents(known), labels(known))
    return learner


def document_of(record: dict) -> Document:
    if "text" in record:
        return Document(text=record["text"])
    return Document(raw=base64.b64decode(record["raw_b64"]))


def clients(**producing) -> tuple[Consumer, Producer]:
    common = {"bootstrap.servers": bootstrap}
    reading = {"group.id": prefix, "auto.offset.reset": "earliest", "fetch.queue.backoff.ms": 10}
    consumer = Consumer(common | reading)
    consumer.subscribe([SOURCE])
    return consumer, Producer(common | producing)


def relay() -> None:
    consumer, producer = clients(**{"linger.ms": 0})
    while True:
        if message := consumer.poll(0.1):
            producer.produce(TARGET, b"{}", message.key())
            producer.poll(0)


def wabbit() -> None:
    model = taught(VowpalWabbit())
    consumer, producer = clients()
    while True:
        messages = consumer.consume(500, 0.05)
        records = [json.loads(message.value()) for message in messages]
        scores = model.classify([document_of(record) for record in records])
        for message, record, score in zip(messages, records, scores, strict=True):
            producer.produce(
                TARGET, json.dumps({"id": record["id"], "score": score}), message.key()
            )
        producer.flush()


def river() -> None:
    import faust

    model = taught(River())
    app = faust.App(prefix, broker=f"kafka://{bootstrap}", web_enabled=False, datadir=gettempdir())
    source, target = app.topic(SOURCE, key_type=bytes), app.topic(TARGET, key_serializer="raw")

    @app.agent(source)
    async def classify(stream):
        async for key, record in stream.items():
            [answer] = model.classify([document_of(record)])
            await target.send(key=key, value={"id": record["id"], **answer.probabilities})

    app.finalize()
    faust.Worker(app, quiet=True, loglevel="error").execute_from_commandline()


{"relay": relay, "wabbit": wabbit, "river": river}[kind]()
