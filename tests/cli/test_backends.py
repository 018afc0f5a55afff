from opconform.runner.isolation.loading import installed_backends
from support.runs import unruly


def test_named_backends_show_their_versions_or_the_remedy(opconform):
    shown = opconform("backends", unruly(limit=2), unruly(start="unavailable"), "numpy")
    ready, broken, numpy = shown.stdout.splitlines()
    assert shown.code == 3
    assert ready.endswith("ready on cpu; unruly 1.5.0; mode=calm; max_workers=2")
    assert broken.endswith("cannot start: plug the device in") and "ready on cpu; numpy 2." in numpy


def test_a_package_registers_a_backend_by_entry_point(opconform, tmp_path):
    (tmp_path / "vendor.py").write_text("class Kernels:\n def forward(self, call): pass")
    (tmp_path / "vendor-1.dist-info").mkdir()
    (tmp_path / "vendor-1.dist-info" / "METADATA").write_text("Name: vendor\nVersion: 1")
    (tmp_path / "vendor-1.dist-info" / "entry_points.txt").write_text("[opconform.backends]\nacme = vendor:Kernels")
    shown = opconform("backends", "acme", env={"PYTHONPATH": str(tmp_path)})
    assert (shown.code, shown.stdout) == (0, "acme  ready on cpu\n")
    assert {"numpy", "ort", "native"} <= set(installed_backends())
