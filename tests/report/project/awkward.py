"""A backend whose every word means something to a terminal, a browser, an XML parser or a CI runner."""

from opconform import Backend, Description

TEXT = (
    "</script><!--<script><img src=x onerror=\"document.title='ran'\"> ]]> & [bold red]x[/] | `a` **b** [c](d) 50%0A"
    " \x1b[2J\x07\x00\x9b \u202e \ufffe \ud800 é\r\n::error::forged\n##[error]forged\n# heading"
)


class Awkward(Backend):
    def __init__(self, tag=""):
        pass

    def describe(self):
        return Description(versions={TEXT: TEXT}, device=TEXT)

    def forward(self, call):
        call.note(TEXT)
        raise RuntimeError(TEXT)
