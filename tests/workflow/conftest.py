import shutil

import pytest

from support.project import Project

# They stay in place, because copies would have other file signatures.
RETAINED_DIRECTORIES = ("videos", "store")


@pytest.fixture(scope="session")
def finished_template(tmp_path_factory, tiny_model):
    """A project that has run once, and a copy of it from which it is restored."""
    root = tmp_path_factory.mktemp("finished")
    Project(root / "project", tiny_model).run()
    shutil.copytree(root / "project", root / "snapshot", symlinks=True)
    for name in RETAINED_DIRECTORIES:
        shutil.rmtree(root / "snapshot" / name)
    return root


@pytest.fixture
def finished_project(finished_template, tiny_model):
    """A project that has just run. Tests may change anything but its videos and its store."""
    directory = finished_template / "project"
    project = Project(directory, tiny_model, create=False)
    for path in directory.iterdir():
        if path.is_dir() and path.name not in RETAINED_DIRECTORIES:
            shutil.rmtree(path)
        elif path.is_file():
            path.unlink()
    shutil.copytree(finished_template / "snapshot", directory, symlinks=True, dirs_exist_ok=True)
    return project
