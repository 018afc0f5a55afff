import pytest


@pytest.fixture(autouse=True)
def torch():
    return pytest.importorskip("torch", reason="needs torch, which .ci/frameworks installs")
