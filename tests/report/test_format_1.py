"""The files in format_1/ are the two shards of a real run. Every release must read them: never regenerate them."""

import json
from pathlib import Path

from opconform.core.serialise import case_from_json
from opconform.report.json_file import read_report

SHARDS = [Path(__file__).parent / "format_1" / f"shard-{index}.json" for index in (1, 2)]


def test_report(opconform, tmp_path):
    shown = opconform("report", SHARDS[0], "--out", "again")
    assert shown.code == 0
    assert "FAILED: 5 failed, 2 crashed, 9 passed, 1 known, 1 unsupported" in shown.stdout
    assert "huber_loss/lengths[float32,20]" in (tmp_path / "again" / "report.html").read_text(encoding="utf-8")


def test_merge_and_diff(opconform):
    merged = opconform("merge", *SHARDS, "--out", "whole")
    assert (merged.code, len(merged.results())) == (1, 38)
    diff = opconform("diff", SHARDS[0], "whole")
    assert diff.code == 1
    assert "REGRESSED: 8 regressions, 7 other changes, 18 results compared" in diff.stdout


def test_the_cases_of_its_failures_can_be_rebuilt():
    failures = [result for path in SHARDS for result in read_report(path).results if result.case]
    assert len(failures) == 16
    assert [case_from_json(result.case).id for result in failures] == [result.id for result in failures]


def test_all_three_commands_refuse_a_newer_format(opconform, tmp_path):
    (tmp_path / "newer.json").write_text(json.dumps({**json.loads(SHARDS[0].read_bytes()), "format_version": 99}))
    for arguments in (["report"], ["diff", SHARDS[1]], ["merge", SHARDS[1]]):
        refused = opconform(*arguments, "newer.json")
        assert (refused.code, refused.stdout) == (2, "")
        assert "newer.json: the report has format version 99" in refused.stderr
