"""The HTTP API, the metrics and the live page.

`server` accepts connections, `site` leads a request past `guard` to its row in `routes`, and
`handlers` answer it.
"""

from siftline.serve.http.server import listen

__all__ = ["listen"]
