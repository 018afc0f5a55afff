import pytest

from opconform.spec import limits
from opconform.spec.document import read_documents
from opconform.spec.nodes import Problems
from support.specs import write_spec


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read_text(text):
        problems = Problems()
        documents = read_documents(write_spec(tmp_path, text), problems)
        return [document.data() for document in documents], "\n".join(map(str, problems.found))

    return read_text


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("{no: on, a: '1', b: 1e-8, c: 010, d: 1:30}", {"no": "on", "a": "1", "b": 1e-8, "c": 10, "d": "1:30"}),
        ("{a: (4, 8), b: (4,), c: (1, 2, 3), d: ()}", {"a": [4, 8], "b": [4], "c": [1, 2, 3], "d": []}),
        ("[(4, 8), 5, ((1, 2), (3, 4))]", [[4, 8], 5, [[1, 2], [3, 4]]]),
        ("{(3, -1): 1, [0, 2]: 2}", {"(3, -1)": 1, "0, 2": 2}),
        (
            "[&a {x: 1, y: 1}, &b {y: 2, z: 2}, {z: 3, <<: [*a, *b]}]",
            [{"x": 1, "y": 1}, {"y": 2, "z": 2}, {"x": 1, "y": 1, "z": 3}],
        ),
    ],
)
def test_values(read, text, data):
    assert read(text) == ([data], "")


def test_empty_documents_are_passed_over(read):
    assert read("---\na: 1\n---\n# nothing\n---\nb: 2\n...\n") == ([{"a": 1}, {"b": 2}], "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", 'spec.yaml:3:1: duplicate key "a": it is also on line 1'),
        ("a:\n\tb: 1", "spec.yaml:2:1: YAML allows no tab"),
        ("a:\n  b: 1\n\tc: 1", "spec.yaml:3:1: YAML allows no tab"),
        ("a: [1, 2\nb: 3", "from line 1. Check for an unclosed bracket"),
        ("a: [(1, 2]", "spec.yaml:1:5: this parenthesis is never closed"),
        ("a: *b", 'spec.yaml:1:4: there is no anchor "b"'),
        ("a: &b [*b]", 'spec.yaml:1:8: the alias "b" is inside its own anchor'),
        ("a: {<<: 1}", "spec.yaml:1:9: expected keys with values"),
        (b"a: 1\nb: caf\xe9 au lait", "spec.yaml:2:8: this is not text that YAML allows"),
    ],
)
def test_errors_have_a_place_and_a_cause(read, text, message):
    assert message in read(text)[1]


def test_a_tag_runs_nothing(read, tmp_path):
    _, message = read("a: !!python/object/apply:os.mkdir [made]")
    assert 'spec.yaml:1:4: the tag "!!python/object/apply:os.mkdir" is not allowed' in message
    assert not (tmp_path / "made").exists()


def test_nesting_is_limited(read):
    assert read("[" * limits.NESTING + "]" * limits.NESTING)[1] == ""
    for opener in ("[", "{a: ", "- ", "? "):
        assert "deeper than the limit of 64" in read(opener * 200_000)[1]


def test_aliases_count_towards_the_nesting(read):
    chain = "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000))
    assert "spec.yaml:65:12: the nesting is deeper" in read("a0: &a0 1\n" + chain)[1]


@pytest.mark.parametrize("form", ["[{}]", "{{<<: [{}]}}"])
def test_alias_expansion_is_limited(read, form):
    levels = "".join(f"a{n + 1}: &a{n + 1} {form.format(', '.join([f'*a{n}'] * 9))}\n" for n in range(12))
    assert "aliases expand to more than the limit" in read("a0: &a0 {x: 1}\n" + levels)[1]


def test_file_size_is_limited(read):
    assert "larger than the limit of 16 MiB" in read(b"#" * (limits.FILE_BYTES + 1))[1]
