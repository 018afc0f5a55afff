import json
import re

import jsonschema
import pytest
import yaml

from opconform.core.case import SOURCE_KINDS
from opconform.spec.inputs import INPUT_KEYS
from opconform.spec.load import shipped_suite
from opconform.spec.statement import CASE_KEYS
from support.specs import write_spec


@pytest.fixture(scope="module")
def manual(repository):
    return (repository / "docs/specs.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def examples(manual):
    return re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)


@pytest.fixture(scope="module")
def schema(opconform_in, tmp_path_factory):
    return json.loads(opconform_in(tmp_path_factory.mktemp("schema"), "schema").stdout)


def test_check_accepts_the_examples_of_the_manual_and_runs_nothing(opconform, tmp_path, examples):
    for number, example in enumerate(examples):
        write_spec(tmp_path, example.replace("\n", "\r\n").encode("utf-16"), f"mes spécs/{number}.yml")
    done = opconform("check", "mes spécs")
    assert (done.code, done.stderr) == (0, "")
    assert re.fullmatch(rf"Valid: [\d,]+ cases in {len(examples)} files\.\n", done.stdout)
    assert not done.reports.exists()


def test_the_manual_has_every_key(manual):
    assert [key for key in (*CASE_KEYS, *SOURCE_KINDS) if not re.search(f"`{key}[`:]", manual)] == []


@pytest.mark.parametrize("command", ["check", "run"])
def test_all_errors_come_at_once_with_exit_2(opconform, tmp_path, command):
    text = """
        op: norm
        shape: 2x3
        cases:
          - {name: misspelt, attrs: {eps: 1}}
          - {name: refused, attrs: {axis: 2}}
          - {name: valid, raises: ValueError}
          - {name: wrong, inputs: {x: {values: [[3, 4]]}}, expect: {norm: [[6]]}}
          - {name: right, inputs: {x: {values: [[3, 4]]}}, expect: {norm: [[5]]}}
          - {name: huge, shape: [1e6, 1e6]}
    """
    write_spec(tmp_path, text, "a.yaml")
    write_spec(tmp_path, "op: norm\n\tcases: []", "b.yaml")
    write_spec(tmp_path, "- " * 1_000_000, "c.yaml")
    done = opconform(command, ".")
    lines = done.stderr.splitlines()
    assert done.code == 2
    assert lines[0] == 'a.yaml:4:30: norm has no attribute "eps". Did you mean "epsilon"?'
    places = [line.partition(": ")[0] for line in lines[1:]]
    assert places == ["a.yaml:5:5", "a.yaml:6:5", "a.yaml:7:5", "a.yaml:9:25", "b.yaml:2:1", "c.yaml:1:129"]


def test_the_schema_has_the_keys_that_the_loader_has(schema):
    definitions = schema["definitions"]
    jsonschema.Draft7Validator.check_schema(
        {**schema, "allOf": schema["allOf"][:3], "definitions": {"case": definitions["case"]}}
    )
    assert set(definitions["case"]["properties"]) == set(CASE_KEYS)
    assert set(definitions["input"]["anyOf"][0]["properties"]) == set(INPUT_KEYS)


def test_the_schema_accepts_real_specs(schema, examples):
    shipped = [path.read_bytes() for path in sorted(shipped_suite().rglob("*.yaml"))]
    validator = jsonschema.Draft7Validator(schema)
    for text in [*examples, *shipped[:: max(1, len(shipped) // 40)]]:
        for document in yaml.load_all(text, yaml.CSafeLoader):
            assert [error.message for error in validator.iter_errors(json.loads(json.dumps(document)))] == []


@pytest.mark.parametrize(
    "case",
    [
        "shap: 3",
        "attrs: {eps: 1}",
        "attrs: {axis: last}",
        "inputs: {x: {uniform: [1]}}",
        "sweep: nothing",
        "raises: Oops",
    ],
)
def test_the_schema_refuses_mistakes(schema, case):
    assert not jsonschema.Draft7Validator(schema).is_valid(yaml.safe_load(f"op: norm\ncases: [{{{case}}}]"))


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("{name: b, shape: 1, expect: {out: [123]}}", "`expect` disagrees"),
        ("{name: b, shape: 2, inputs: {y: {shape: 3}}}", "refuses huber_loss/b"),
        ("{name: b, shape: 2, inputs: {y: {dtype: float64}}}", "refuses huber_loss/b"),
        ("{name: b, shape: 1, raises: ValueError}", "is valid input"),
    ],
)
def test_a_mistake_is_found_in_a_case_that_follows_a_valid_one(opconform, tmp_path, case, cause):
    (tmp_path / "s.yaml").write_text(f"op: huber_loss\ncases: [{{name: a, shape: 1}}, {case}]")
    done = opconform("check", "s.yaml")
    assert done.code == 2 and cause in done.stderr
