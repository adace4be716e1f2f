"""`watch` in the test's own process, one step at a time."""

import shutil
import sqlite3
from contextlib import closing, contextmanager

from nova_vad.monitoring.layout import WatchLayout
from nova_vad.monitoring.startup import open_watcher
from support.rtsp import wait_until
from support.watching import get_interval, read_records


class Site:
    """A camera's directory, an output directory, and runs of `watch` on them."""

    def __init__(self, directory, options):
        self.camera, self.out, self.options = directory / "door", directory / "out", options
        self.camera.mkdir(parents=True)

    def add_files(self, paths):
        return [shutil.copyfile(path, self.camera / path.name) for path in paths]

    @contextmanager
    def watch(self, source=None, **options):
        sources = [str(source or self.camera)]
        with open_watcher(sources, self.out, **self.options | options) as self.watcher:
            yield self

    def run_until(self, predicate):
        def run_step():
            self.watcher.run_step()
            return predicate()

        wait_until(run_step, timeout_s=30)

    def score_files(self, paths=()):
        self.add_files(paths)
        self.run_until(lambda: self.watcher.is_idle)

    def list_intervals(self):
        return list(map(get_interval, read_records(self.out, "ended")))

    def list_events(self):
        """The ended records, without the values that depend on the directory or on the time."""
        ignored_keys = ("logged_at", "thumbnail", "path")
        return [
            {key: value for key, value in record.items() if key not in ignored_keys}
            for record in read_records(self.out, "ended")
        ]

    def count_rows(self, table):
        with closing(sqlite3.connect(WatchLayout(self.out).database)) as connection:
            return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
