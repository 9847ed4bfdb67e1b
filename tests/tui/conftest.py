import pytest


@pytest.fixture
def picture(snapshot):
    return lambda name, user: snapshot(f"screens/{name}.svg", user.picture())
