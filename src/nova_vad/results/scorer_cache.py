"""The scorers of a saved run's videos for one bank."""

import threading
from collections.abc import Callable, Iterable
from functools import partial

from threadpoolctl import ThreadpoolController

from nova_vad.results.layout import VIDEOS
from nova_vad.results.saved_run import SavedRun
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.video_scorer import VideoScorer

SampleReader = Callable[[str, str | None], Iterable[VideoSamples]]

# For many small products. More threads gain nothing, and on a busy machine take 4 times as long.
limit_blas_threads: Callable = partial(ThreadpoolController().limit, limits=1, user_api="blas")


class ScorerCache:
    """Creates each scorer on first use, and retains it with its similarities.

    Args:
        run: The run whose samples are scored.
        bank: The bank to score them against.
        previous: The cache of another bank on the same samples. If provided, all scorers are
            created now, and reuse its results for unchanged pools.
        read_samples: Replaces the run's samples. It takes a split, and a video's name or None.
    """

    def __init__(
        self,
        run: SavedRun,
        bank: EncodedBank,
        previous: ScorerCache | None = None,
        read_samples: SampleReader | None = None,
    ) -> None:
        self._bank, self._read_samples = bank, read_samples or run.select_samples
        self._scorers_by_split: dict[str, dict[str, VideoScorer]] = {}
        self._lock = threading.Lock()  # so that concurrent requests read the samples once
        if previous is None:
            return
        for split in run.manifest.splits:
            previous_scorers = previous.get_scorers(split)
            with limit_blas_threads():
                self._scorers_by_split[split] = {
                    name: VideoScorer(scorer.video, bank, scorer)
                    for name, scorer in previous_scorers.items()
                }

    def get_scorers(self, split: str = VIDEOS) -> dict[str, VideoScorer]:
        """Return the scorers of `split`, which is `videos` or `calibration`, by video name."""
        with self._lock:
            if split not in self._scorers_by_split:
                videos = self._read_samples(split, None)
                scorers = {video.name: VideoScorer(video, self._bank) for video in videos}
                for scorer in scorers.values():
                    _ = scorer.similarities  # computed before a caller limits the BLAS threads
                self._scorers_by_split[split] = scorers
        return self._scorers_by_split[split]

    def get_scorer(self, name: str) -> VideoScorer:
        """Return the scorer of the video `name`, without reading the samples of other videos."""
        if scorers := self._scorers_by_split.get(VIDEOS):
            return scorers[name]
        (video,) = self._read_samples(VIDEOS, name)
        return VideoScorer(video, self._bank)
