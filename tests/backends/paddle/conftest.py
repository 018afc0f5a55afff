import pytest


@pytest.fixture(autouse=True)
def paddle():
    return pytest.importorskip("paddle", reason="needs paddlepaddle, which .ci/frameworks installs")
