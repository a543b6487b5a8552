"""A process's own copy of the model, kept in step with the journal."""

from siftline.replica.replica import Replica, open_replica

__all__ = ["Replica", "open_replica"]
