"""What one process has seen: counts, accuracy and documents, for Prometheus and the live page."""

from siftline.monitor.monitor import Monitor

__all__ = ["Monitor"]
