from contextlib import closing, contextmanager

from opconform.runner.callee import InProcessCallee, IsolatedCallee


@contextmanager
def start_backend(label, *, timeout, in_process=False):
    if in_process:
        yield InProcessCallee(label)
        return
    with closing(IsolatedCallee(label, timeout)) as callee:
        assert callee.description
        yield callee
