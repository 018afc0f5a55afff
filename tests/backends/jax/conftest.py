import pytest


@pytest.fixture(autouse=True)
def jax(monkeypatch):
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    return pytest.importorskip("jax", reason="needs jax, which .ci/frameworks installs")
