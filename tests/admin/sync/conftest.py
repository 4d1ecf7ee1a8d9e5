import pytest

from tests.admin.sync.machines import Machine


@pytest.fixture
def machine(tmp_path):
    """Makes machines that see one folder."""
    return lambda name, **options: Machine(tmp_path, name, tmp_path / "carried", **options)


@pytest.fixture
def laptop(machine):
    made = machine("laptop")
    made.sync(made.folder)
    return made


@pytest.fixture
def desktop(machine, laptop):
    """Its clock is a year behind, and its owner has another login."""
    made = machine("desktop", time="2025-06-01T12:00:00Z", owner="a.lovelace")
    made.join(laptop)
    return made
