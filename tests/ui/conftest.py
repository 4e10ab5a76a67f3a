import pytest


@pytest.fixture(scope="session", autouse=True)
def application(qapp):
    qapp.setQuitOnLastWindowClosed(False)
    return qapp
