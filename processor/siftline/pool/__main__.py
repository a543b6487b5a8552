"""The life of a child process that prepares batches."""

import pickle
import socket
from contextlib import suppress

from siftline.pool import messages
from siftline.runtime.memory import begin_start_up, end_start_up, keep_large_blocks


def _serve(line: socket.socket) -> None:
    begin_start_up()
    from siftline.pipeline import Pipeline
    from siftline.pipeline.samples import SAMPLES

    pipeline = Pipeline(pickle.loads(messages.receive(line)))
    with suppress(Exception):  # a faulty plugin is left for real work to find
        pipeline.prepare(SAMPLES)
    messages.send(line, messages.pickled(pipeline.fingerprint))
    end_start_up()
    keep_large_blocks()
    while True:
        job = messages.receive(line)
        try:
            batch = pipeline.prepare(messages.decode_documents(job))
            pipeline.slim(batch)
            batch.documents = ()
            answer = messages.pickled(batch)
        except Exception:
            answer = messages.pickled(None)
        messages.send(line, answer)


if __name__ == "__main__":
    with suppress(EOFError):
        _serve(socket.socket(fileno=0))
