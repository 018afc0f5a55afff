from contextlib import closing, contextmanager

from opconform.runner.isolation.handle import InProcessHandle, IsolatedHandle


@contextmanager
def start_backend(label, *, timeout, in_process=False):
    if in_process:
        yield InProcessHandle(label)
        return
    with closing(IsolatedHandle(label, timeout)) as handle:
        assert handle.description
        yield handle
