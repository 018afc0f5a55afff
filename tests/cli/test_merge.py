import json
import shutil

import pytest
from click.testing import CliRunner

from opconform.cli import main


@pytest.fixture
def shards(repository, tmp_path, monkeypatch):
    files = [tmp_path / f"shards/{index}/report.json" for index in (1, 2)]
    for file in files:
        file.parent.mkdir(parents=True)
        shutil.copy(repository / f"tests/release/format_1/shard-{file.parent.name}.json", file)
    monkeypatch.chdir(tmp_path)
    return files


def results(file):
    return json.loads(file.read_text(encoding="utf-8"))["results"]


def test_a_folder_of_shards_stands_for_all_of_them(shards, tmp_path):
    CliRunner().invoke(main, ["merge", "shards", "-o", "whole"])
    assert len(results(tmp_path / "whole/report.json")) == sum(len(results(file)) for file in shards)


def test_a_shard_is_not_overwritten(shards):
    before = shards[0].read_bytes()
    merged = CliRunner().invoke(main, ["merge", "shards", "--out", "shards/1"])
    assert merged.exit_code == 2 and "would be overwritten" in merged.stderr
    assert shards[0].read_bytes() == before
