"""Known-failure files, as people write them and as --update-known wrote one."""

FAULTY = ("faults.yaml", "-b", "kernels.py:Faulty")
EXCUSED = {
    ("neg/off[float32,5]", "output"),
    ("neg/off[float32,5]", "gradient"),
    ("abs/raises[float32,5]", "output"),
    ("sign/dies[float32,5]", "output"),
}


def with_status(run, status):
    return {(result["id"], result["check"]) for result in run.results(status=status)}


def test_every_key_can_excuse(opconform, project):
    run = opconform("run", *FAULTY, "--known", "known/every_key.yaml", "--strict")
    assert (run.code, with_status(run, "xfail"), with_status(run, "xpass")) == (0, EXCUSED, set()), run.output
    assert run.results(op="abs")[0]["known"] == "The kernel raises."


def test_every_key_can_narrow(opconform, project):
    run = opconform("run", *FAULTY, "--op", "relu,neg", "--known", "known/near_misses.yaml")
    assert (run.code, with_status(run, "xfail")) == (1, set()), run.output
    assert with_status(run, "xpass") == {("relu/right[float32,5]", "output")}


def test_a_file_that_update_known_wrote(opconform, project):
    run = opconform("run", *FAULTY, "--known", "known/updated.yaml", "--strict")
    assert (run.code, with_status(run, "xfail")) == (0, EXCUSED), run.output
