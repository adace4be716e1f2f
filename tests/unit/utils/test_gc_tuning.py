import subprocess
import sys


def test_process_that_imported_open_clip_exits_without_output():
    code = "from nova_vad.utils.gc_tuning import *; reduce_gc_frequency(); import open_clip"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
