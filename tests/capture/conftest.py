from tests.agents.conftest import machine

__all__ = ["machine"]
