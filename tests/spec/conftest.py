import pytest

from opconform.core.errors import SpecError
from opconform.ops import registry
from opconform.spec.load import load_cases
from support.specs import define_operators, write_spec


@pytest.fixture(scope="module", autouse=True)
def probes():
    """The test operators, kept out of the catalogue that other tests see."""
    registry.all_operators()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "_operators", dict(registry._operators))
        define_operators()
        yield


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda text, **options: load_cases([write_spec(tmp_path, text)], **options)


@pytest.fixture
def one(load):
    """The only case that some keys give."""

    def load_one(keys, op="probe"):
        (case,) = load(f"op: {op}\ncases:\n  - {{{keys}}}\n")
        return case

    return load_one


@pytest.fixture
def errors(load):
    def load_errors(text, **options):
        with pytest.raises(SpecError) as raised:
            load(text, **options)
        return str(raised.value).splitlines()

    return load_errors
