"""The version stands apart, so that any module can have it without the public API."""

__version__ = "0.3.0"
