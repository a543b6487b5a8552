"""`siftline worker`"""

import logging
import signal
import sys
from typing import Annotated

import typer

from siftline.cli.shared import Bootstrap, ConfigFile, Json, Overrides, Prefix, State, configure
from siftline.logs import configure_logs, describe

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def worker(
    http: Annotated[
        str | None, typer.Option(metavar="ADDR", help="HOST:PORT for metrics and the live page.")
    ] = None,
    bootstrap: Bootstrap = None,
    prefix: Prefix = None,
    file: ConfigFile = None,
    overrides: Overrides = None,
    state: State = None,
    as_json: Json = False,
) -> None:
    """Classify the documents topic and learn from the feedback topic, until stopped."""
    config = configure(file, overrides, state=state, bootstrap=bootstrap, prefix=prefix)
    configure_logs("json" if as_json else config.worker.logs)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # until there is something to commit
    try:
        from siftline.kafka.worker.activity import ActivityLog
        from siftline.kafka.worker.cluster import prepare_cluster
        from siftline.kafka.worker.host import Host
        from siftline.records.reader import Reader

        reader, activity = Reader(config), ActivityLog()
        host = Host(prepare_cluster(config), reader, [activity])
        page = None
        if http:
            from siftline.serve.hosted import http_beside

            page = http_beside(host, http, lambda url: log.info("The live page is at %s", url))
        host.run(page)
    except Exception as error:
        log.error("%s", describe(error))
        raise typer.Exit(1) from error
    activity.summarize(host.worker.vitals.lag)
    model = host.worker.replica.model
    facts = {"position": model.position, "checksum": model.checksum}
    log.info(
        "Stopped at position %(position)d, checksum %(checksum)s.", facts, extra={"facts": facts}
    )
