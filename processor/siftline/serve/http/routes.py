"""The routes. Requests and the OpenAPI description both follow this table."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from aiohttp.web import BaseRequest

from siftline.monitor.history import Span
from siftline.monitor.views import Activity, Documents
from siftline.records.types import DocumentRecord, FeedbackRecord
from siftline.serve.http.handlers import Choice, Handlers
from siftline.serve.http.replies import Answer, Failure, Forgotten, ModelStatus, Receipt


@dataclass(frozen=True)
class Route:
    path: str
    handler: Callable[[Handlers, BaseRequest, bytes], Awaitable[object]]
    summary: str
    gives: tuple[Any, ...] = ()
    """The types of a JSON answer; none means plain text."""
    takes: tuple[Any, ...] = ()
    """The types of a JSON body; any makes the route a POST."""
    query: dict[str, Any] = field(default_factory=dict)
    private: bool = True
    """Whether it needs the token, where there is one."""

    @property
    def methods(self) -> tuple[str, ...]:
        return ("POST",) if self.takes else ("GET", "HEAD")


_DOCUMENTS = DocumentRecord, list[DocumentRecord]
_ANSWERS = Answer, list[Answer | Failure]

ROUTES = (
    Route(
        "/v1/classify",
        Handlers.classify,
        "Give a verdict on a document, or on each of an array.",
        _ANSWERS,
        _DOCUMENTS,
        {"explain": bool, "id": str},
    ),
    Route(
        "/v1/explain",
        Handlers.explain,
        "Try a document and see what weighed. It does not count as traffic.",
        _ANSWERS,
        _DOCUMENTS,
        {"id": str},
    ),
    Route(
        "/v1/feedback",
        Handlers.feedback,
        "Teach labels, all or none. The answer comes once they are durable.",
        (Receipt, list[Receipt]),
        (FeedbackRecord, list[FeedbackRecord]),
        {"label": str, "by": str, "id": str},
    ),
    Route(
        "/v1/forget",
        Handlers.forget,
        "Erase a document and its labels from the journal and the model.",
        (Forgotten,),
        (DocumentRecord,),
    ),
    Route("/v1/model", Handlers.model, "Tell what the model has learned.", (ModelStatus,)),
    Route(
        "/v1/documents",
        Handlers.documents,
        "List the latest and the least sure documents.",
        (Documents,),
    ),
    Route(
        "/v1/documents/label",
        Handlers.choose,
        "Label one of the least sure documents.",
        (Receipt,),
        (Choice,),
    ),
    Route(
        "/v1/activity",
        Handlers.activity,
        "Tell traffic and accuracy over time.",
        (Activity,),
        query={"span": Span},
        private=False,
    ),
    Route("/healthz", Handlers.health, "Answer while the process is alive.", private=False),
    Route("/readyz", Handlers.readiness, "Answer 200 while it can work.", private=False),
    Route("/metrics", Handlers.metrics, "Give metrics for Prometheus.", private=False),
)
