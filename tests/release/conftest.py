import shutil
from pathlib import Path

import pytest


@pytest.fixture
def project(tmp_path):
    """Copies a user's files into the folder where the `opconform` fixture runs."""
    shutil.copytree(Path(__file__).parent / "project", tmp_path, dirs_exist_ok=True)
    return tmp_path
