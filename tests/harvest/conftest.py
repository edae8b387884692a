import pytest

from tests.harvest.machine import Machine


@pytest.fixture
def machine(home, vault):
    return Machine(home, vault)
