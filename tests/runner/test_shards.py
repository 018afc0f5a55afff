import json

import pytest

from opconform.core.errors import UsageError
from opconform.report.json_file import read_report
from opconform.runner.merge import merge_reports
from opconform.runner.plan import shard_of
from support.runs import statuses, unruly

SPEC = f"op: huber_loss\ndtype: float32\ngrad: false\ncases: [{{name: a, shapes: {list(range(12, 0, -1))}}}]\n"
SHARDS = ["shard1", "shard2/report.json", "shard3"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, opconform_in):
    """Holds a whole run and its three shards. The second backend runs a check in one shard only."""
    folder = tmp_path_factory.mktemp("shards")
    backends = ["-b", unruly(at4="wrong"), "-b", unruly(always="unsupported", at1="nothing")]
    (folder / "spec.yaml").write_text(SPEC)
    arguments = ["run", "spec.yaml", *backends]
    opconform_in(folder, *arguments, "--out", "whole")
    for index in (1, 2, 3):
        opconform_in(folder, *arguments, "--shard", f"{index}/3", "--out", f"shard{index}")
    return folder


def shards(folder):
    return [(name, read_report(folder / name)) for name in SHARDS]


def test_the_hash_is_stable_and_even():
    assert [shard_of(f"relu/n{size}", 4) for size in range(8)] == [4, 3, 1, 1, 3, 1, 2, 3]
    assert 900 < [shard_of(f"relu/n{size}", 4) for size in range(4000)].count(1) < 1100


def test_merged_shards_are_the_whole_run(folder, opconform_in):
    assert all(report.results for _, report in shards(folder))
    merged = opconform_in(folder, "merge", *reversed(SHARDS))
    whole = json.loads((folder / "whole" / "report.json").read_text())
    timing = {"started": "", "seconds": 0}
    assert merged.code == 1 and {**merged.report, **timing} == {**whole, **timing}
    assert statuses(merged).count("fail") == 1 and (merged.reports / "junit.xml").exists()


def test_a_missing_shard_is_refused(folder, opconform_in):
    merged = opconform_in(folder, "merge", "shard1", "shard3", "--out", "refused")
    assert (merged.code, merged.reports.exists()) == (2, False) and "shard 2/3 is missing" in merged.stderr


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda report: setattr(report, "seed", 1), "differ in the seed: 0 and 1"),
        (lambda report: setattr(report, "complete", False), "shard 3/3 is incomplete"),
        (lambda report: setattr(report, "shard", None), "not the report of a shard"),
        (lambda report: report.backends.popitem(), "differ in the backends:"),
        (lambda report: next(iter(report.backends.values())).versions.clear(), "differ in the backends' versions"),
        (lambda report: vars(report.shard).update(count=4), "differ in the number of shards"),
        (lambda report: vars(report.shard).update(index=1), "are both shard 1/3"),
        (lambda report: report.results.clear(), "does not hold the cases of shard 3/3"),
    ],
)
def test_a_shard_of_another_run_is_refused(folder, spoil, complaint):
    named = shards(folder)
    spoil(named[2][1])
    with pytest.raises(UsageError, match=complaint):
        merge_reports(named)


def test_a_shard_of_edited_specs_is_refused(folder, opconform, tmp_path):
    (tmp_path / "spec.yaml").write_text(SPEC + "inputs: {x: {fill: 1}}\n")
    named = shards(folder)
    run = opconform("run", "spec.yaml", *[f"--backend={label}" for label in named[0][1].backends], "--shard", "3/3")
    with pytest.raises(UsageError, match="differ in the cases selected"):
        merge_reports([*named[:2], ("edited", read_report(run.reports))])


def test_a_backend_is_idle_only_if_it_is_idle_in_every_shard(folder):
    named = shards(folder)
    for _, report in named:
        for result in report.results:
            result.status = "pass" if result.status == "fail" else result.status
    assert merge_reports(named).exit_code == 0
    for _, report in named:
        for result in report.results:
            result.status = "unsupported" if "always" in result.backend else result.status
    assert merge_reports(named).exit_code == 5
