"""`opconform repro` without a case's id."""

import pytest

FAULTY = "examples/faulty_kernels.py:LosesTheTail"


@pytest.fixture(scope="module")
def folder(opconform_in, repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("failed")
    (folder / "examples").symlink_to(repository / "examples")
    (folder / "k.py").write_text("class K:\n def forward(self, call): return [call.inputs[0]]")
    assert opconform_in(folder, "run", "examples/relu.yaml", "-b", FAULTY, "-b", "k.py:K").code == 1
    return folder


@pytest.mark.parametrize(
    ("options", "chosen"),
    [((), "relu/lengths[float32,8]  k.py:K"), (("-b", FAULTY), f"relu/lengths[float32,13]  {FAULTY}")],
)
def test_it_takes_the_first_finding_that_the_options_allow(opconform_in, folder, options, chosen):
    done = opconform_in(folder, "repro", "reports", "--no-shrink", *options)
    assert done.code == 0 and done.stdout.startswith(chosen), done.output


def test_without_such_a_finding_it_says_so(opconform_in, folder):
    done = opconform_in(folder, "repro", "reports", "--check", "gradient")
    assert done.code == 2 and "the report has no such failure" in done.stderr
