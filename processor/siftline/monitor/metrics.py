"""A monitor's counts as Prometheus metrics."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from math import nan
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from siftline.monitor.accuracy import RECENT
from siftline.monitor.monitor import LATENCY_BOUNDS, Monitor
from siftline.replica import Replica

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Metrics(Collector):
    """Only reads numbers of the replica, so it answers even while the scoring thread is stuck."""

    def __init__(self, monitor: Monitor, replica: Replica) -> None:
        self._monitor, self._replica = monitor, replica
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        monitor, model = self._monitor, self._replica.model
        monitor.flush()
        yield _counter(
            "verdicts", "Verdicts given.", monitor.verdicts, ["label", "status", "language"]
        )
        yield HistogramMetricFamily(
            "siftline_latency_seconds",
            "From a request's arrival, or a record's timestamp, to its verdict.",
            list(
                zip([*map(str, LATENCY_BOUNDS), "+Inf"], accumulate(monitor.latencies), strict=True)
            ),
            monitor.latency_sum,
        )
        stages = {(name,): seconds for name, seconds in model.pipeline.seconds.items()}
        yield _counter("stage_seconds", "Time in each stage, learning too.", stages, ["stage"])
        yield _counter("labels", "Labels taken here.", monitor.labels, ["label", "outcome"])
        checks = {("right",): monitor.accuracy.right, ("wrong",): monitor.accuracy.wrong}
        yield _counter("checks", "Likeliest labels, checked by feedback.", checks, ["result"])
        yield _counter("dead_letters", "Dead letters written.", {(): monitor.dead_letters})
        yield _counter(
            "failures", "Requested documents that broke a stage.", {(): monitor.failures}
        )
        ratio = monitor.accuracy.ratio
        for name, about, value in (
            ("accuracy_ratio", f"Of the last {RECENT} checks.", nan if ratio is None else ratio),
            ("drift", "1 while the error rate is clearly up.", monitor.drift.rising),
            ("consumer_lag_records", "Records yet to be fetched.", monitor.consumer_lag),
            ("journal_lag_records", "Journal records yet to be learned.", self._replica.lag),
            ("journal_position", "How much of the journal is learned.", model.position),
            ("waiting_labels", "Feedback that waits for its document.", monitor.waiting_labels),
            ("trained", "1 once the model has enough labels for verdicts.", model.trained),
        ):
            yield GaugeMetricFamily(f"siftline_{name}", about, value)


def _counter(name: str, about: str, counts: Mapping[Any, float], by: Sequence[str] = ()) -> Metric:
    family = CounterMetricFamily(f"siftline_{name}", about, labels=by)
    for values, count in counts.items():
        family.add_metric([value or "" for value in values], count)
    return family
