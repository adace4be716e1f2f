"""One detector's scored videos, from the files that the scoring stages wrote."""

from pathlib import Path

from nova_vad.events.scored_videos import ScoredVideo, ScoredVideoSet
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.encoded_bank import read_encoded_bank
from nova_vad.scoring.index import read_index
from nova_vad.scoring.recordings import FileIndex
from nova_vad.scoring.sample_scores import read_sample_scores
from nova_vad.scoring.score_file import read_scores
from nova_vad.settings import Method
from nova_vad.utils.files import memoize_last_call


@memoize_last_call
def read_scored_videos(
    index_path: Path,
    bank_path: Path,
    scores_path: Path,
    sample_scores_path: Path,
    method: Method,
    detector: Detector,
) -> ScoredVideoSet:
    """Read all that events need. Stages in one process share the result and must not modify it.

    Args:
        index_path: The index of the videos.
        bank_path: The encoded bank.
        scores_path: Its frame scores, by file.
        sample_scores_path: Its sample scores.
        method: The parameters with which they were computed.
        detector: The bank's and the method's names.
    """
    index, sample_scores = read_index(index_path), read_sample_scores(sample_scores_path)
    curves = FileIndex(index).join_arrays(read_scores(scores_path))
    videos = {
        name: ScoredVideo(video.times, video.fps, curves[name], sample_scores[name], video)
        for name, video in index.items()
    }
    return ScoredVideoSet(read_encoded_bank(bank_path), videos, method, detector)
