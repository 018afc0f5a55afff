"""Every release must read the reports in format_1/, and write reports that a reader of that format understands."""

import json
import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from click.testing import CliRunner

from opconform.cli import main

FORMAT_1 = Path(__file__).parent / "format_1"
SHARDS = [FORMAT_1 / f"shard-{index}.json" for index in (1, 2)]


def read(path):
    return json.loads(path.read_bytes())


def invoke(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def key(result):
    return result["id"], result["backend"], result["check"], result["variant"]


def contains(new, old):
    """Whether `new` is `old`, apart from keys that were added at any depth."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(name in new and contains(new[name], old[name]) for name in old)
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(contains, new, old))
    return new == old


def test_report(tmp_path):
    assert invoke("report", SHARDS[0], "--out", tmp_path).exit_code == 0
    assert "huber_loss/lengths[float32,20]" in (tmp_path / "report.html").read_text(encoding="utf-8")
    tags = Counter(element.tag for element in ElementTree.parse(tmp_path / "junit.xml").iter())
    assert [tags[tag] for tag in ("testcase", "failure", "error", "skipped")] == [18, 5, 2, 2]


def test_merge_keeps_all_that_the_results_hold(tmp_path):
    assert invoke("merge", *SHARDS, "--out", tmp_path).exit_code == 1
    merged = {key(result): result for result in read(tmp_path / "report.json")["results"]}
    released = [result for shard in SHARDS for result in read(shard)["results"]]
    assert len(merged) == len(released) == 38
    assert [key(result) for result in released if not contains(merged[key(result)], result)] == []


def test_diff(tmp_path):
    invoke("merge", *SHARDS, "--out", tmp_path)
    diff = invoke("diff", SHARDS[0], tmp_path, "--all")
    assert diff.exit_code == 1
    failures = [result["id"] for result in read(SHARDS[1])["results"] if result["status"] in ("fail", "crash")]
    assert len(failures) == 8 and [case for case in failures if case not in diff.stdout] == []


@pytest.mark.parametrize("case", ["huber_loss/lengths[float32,20]", "has_nan/last"])
def test_a_failure_can_be_reproduced_from_the_report_alone(opconform, tmp_path, case):
    shutil.copy(FORMAT_1 / "my_kernels.py", tmp_path)
    repro = opconform("repro", SHARDS[0], case, "--no-shrink")
    assert repro.code == 0, repro.output
    assert (tmp_path / "repro/repro.py").exists() and (tmp_path / "repro/repro.yaml").exists()


def test_all_three_commands_refuse_a_newer_format(tmp_path):
    newer = tmp_path / "newer.json"
    newer.write_text(json.dumps({**read(SHARDS[0]), "format_version": 99}))
    for arguments in (["report"], ["diff", SHARDS[1]], ["merge", "--out", tmp_path / "whole", SHARDS[1]]):
        refused = invoke(*arguments, newer)
        assert (refused.exit_code, refused.stdout) == (2, "")
        assert "newer.json" in refused.stderr and "99" in refused.stderr


def test_a_new_report_fits_the_released_schema_and_has_the_released_keys(opconform, project):
    run = opconform("run", "faults.yaml", "-b", "kernels.py:Faulty", "--shard", "1/1")
    jsonschema.validate(run.report, read(FORMAT_1 / "report.schema.json"))
    released = read(SHARDS[0])
    assert released.keys() <= run.report.keys()
    old = next(result for result in released["results"] if result["status"] == "fail")
    (new,) = run.results(op="neg", check="output")
    assert old.keys() <= new.keys() and old["case"].keys() <= new["case"].keys()
    assert old["evidence"].keys() - {"patterns"} <= new["evidence"].keys()
