from tests.lookups import service

__all__ = ["service"]
