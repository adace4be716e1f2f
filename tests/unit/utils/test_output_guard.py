import shutil

import pytest

from nova_vad.errors import NovaError
from nova_vad.utils.output_guard import OutputGuard


def write_guarded(directory, name, text):
    with OutputGuard(directory, [name]).write_file(name) as path:
        path.write_text(text)


def test_generated_file_is_replaced(tmp_path):
    write_guarded(tmp_path, "a", "1")
    write_guarded(tmp_path, "a", "2")
    assert (tmp_path / "a").read_text() == "2"


def test_failed_write_preserves_the_old_file(tmp_path):
    write_guarded(tmp_path, "a", "2")
    with (
        pytest.raises(KeyError, match="interrupted"),
        OutputGuard(tmp_path, ["a"]).write_file("a") as path,
    ):
        path.write_text("half")
        raise KeyError("interrupted")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "2")]


@pytest.mark.parametrize("name", ["edited", "copy", "link", "broken", "directory", "edited/below"])
def test_user_files_are_protected(tmp_path, name):
    write_guarded(tmp_path, "generated", "1")
    write_guarded(tmp_path, "edited", "1")
    (tmp_path / "edited").write_text("2")
    shutil.copy(tmp_path / "generated", tmp_path / "copy")
    (tmp_path / "link").symlink_to("generated")
    (tmp_path / "broken").symlink_to("nowhere")
    (tmp_path / "directory").mkdir()
    with pytest.raises(NovaError, match=str(tmp_path / name.partition("/")[0])):
        OutputGuard(tmp_path, [name])
