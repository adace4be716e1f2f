"""Runs the events and page stages on synthetic scores."""

from dataclasses import replace

import numpy as np

from nova_vad import pipeline as stages
from nova_vad.encoder.weights import Weights, write_weights
from nova_vad.events.findings import read_findings
from nova_vad.events.scored_videos import ScoredVideo, ScoredVideoSet
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.embedding_stages import publish_previews
from nova_vad.pipeline.video_sets import VideoSet
from nova_vad.results.layout import VIDEOS, ResultsLayout
from nova_vad.results.problems import VideoProblems, write_problems
from nova_vad.scoring.encoded_bank import EncodedBank, write_encoded_bank
from nova_vad.scoring.index import IndexedVideo, write_index
from nova_vad.scoring.recordings import FileIndex
from nova_vad.scoring.sample_scores import SampleScores, write_sample_scores
from nova_vad.scoring.samples import write_samples
from nova_vad.scoring.score_file import write_scores
from nova_vad.settings import Method, Settings
from nova_vad.utils.files import read_json
from nova_vad.video.decoding import decode, probe

STRIDE = 16
POOLS = {"Fighting": ["A man throws a punch.", "Two people wrestle."]}
WEIGHTS = Weights(
    **dict.fromkeys(["model", "checkpoint", "sha256", "text_digest"], "synthetic"),
    **{key: {} for key in ("architecture", "preprocess", "stamps")},
    pretrained=None,
    token_limit=30,
)


def make_indexed_video(path, name=None):
    times = np.array([frame.time for frame in decode(path)])
    return IndexedVideo(name or path.stem, path, path, probe(path).fps, times)


def make_curve(frames, *intervals, floor=0.01):
    """Each interval is a first frame, a last frame and a score."""
    curve = np.full(frames, floor, np.float32)
    for first, last, score in intervals:
        curve[first : last + 1] = score
    return curve


def make_bank(name="mine", pools=POOLS):
    sentences = list(pools.values())
    vectors = [np.ones((len(pool), 2)) for pool in sentences]
    names = np.ones((len(pools), 2))
    return EncodedBank(name, "", list(pools), sentences, sentences, vectors, vectors, names)


def make_sample_scores(curve, categories=1):
    """The margin is ten times the score, and the categories fit in the bank's order."""
    scores = curve[::STRIDE]
    anomalous = np.tile(-np.arange(categories, dtype=float), (len(scores), 1))
    sentences = np.tile([1, 0, -1], (len(scores), 1))
    by_category = scores[:, None] / (1 - anomalous)
    return SampleScores(STRIDE, scores, by_category, anomalous, sentences, 10 * scores, None)


def make_scored_videos(margins, fps=2, times=None, pools=POOLS, **samples):
    """Scored videos, by name, in which every frame is a sample and scores a tenth of its margin."""
    videos = {}
    for name, margin in margins.items():
        margin = np.asarray(margin, float)
        defaults = make_sample_scores(margin.repeat(STRIDE) / 10, len(pools))
        sample_scores = replace(defaults, stride=1, margin=margin, **samples)
        seconds = np.arange(len(margin)) / fps if times is None else np.asarray(times, float)
        videos[name] = ScoredVideo(seconds, fps, sample_scores.scores, sample_scores)
    return ScoredVideoSet(make_bank(pools=pools), videos, Method())


class SyntheticRun:
    """The stages after scoring. `curves` maps each bank's name to its curves by recording."""

    def __init__(self, directory, videos, curves, pools=POOLS, dataset=None, **config):
        bank_files = [f"{name}.yaml" for name in curves]
        datasets = {"synthetic": {"videos": directory, "banks": bank_files} | (dataset or {})}
        settings = Settings(**{"events": {"threshold": 0.1}} | config, datasets=datasets)
        self.videos, self.layout = videos, ResultsLayout(directory)
        self.dataset = Dataset("synthetic", settings, self.layout)
        files = FileIndex({video.name: video for video in videos})
        self.dataset.videos = VideoSet({name: file.path for name, file in files.files.items()}, {})
        work, bank_ids = self.layout.work, list(self.dataset.banks)
        work.locks_directory.mkdir(parents=True, exist_ok=True)
        self.index_path, self.problems_path = work.get_index(VIDEOS), work.get_problems(VIDEOS)
        self.bank_paths = list(map(work.get_encoded_bank, bank_ids))
        self.score_paths = list(map(self.layout.get_scores, bank_ids))
        self.sample_score_paths = [work.get_sample_scores(VIDEOS, bank) for bank in bank_ids]
        write_weights(work.encoder, WEIGHTS)
        write_index(self.index_path, videos)
        write_samples(work.get_samples(VIDEOS), [])
        write_problems(self.problems_path, VideoProblems())
        for index, (bank, by_video) in enumerate(curves.items()):
            write_encoded_bank(self.bank_paths[index], make_bank(bank, pools))
            write_scores(self.score_paths[index], files.split_arrays(by_video))
            samples = (
                (name, make_sample_scores(curve, len(pools))) for name, curve in by_video.items()
            )
            write_sample_scores(self.sample_score_paths[index], samples)

    def detect_events(self):
        part_paths = list(map(self.layout.work.get_detector_findings, self.dataset.detectors))
        for detector_id, path in zip(self.dataset.detectors, part_paths, strict=True):
            stages.detect_events(self.dataset, detector_id, path)
        stages.publish_events(self.dataset, part_paths, self.layout.work.findings)
        return read_findings(self.layout.work.findings)

    def compute_metrics(self, generated=()):
        self.detect_events()
        for name in generated:
            self.dataset.banks[name] = replace(self.dataset.banks[name], is_generated=True)
        work = self.layout.work
        inputs = self.index_path, [self.problems_path], work.findings
        stages.compute_metrics(self.dataset, *inputs, work.metrics)
        return read_json(work.metrics)

    def write_page(self, **problems):
        write_problems(self.problems_path, VideoProblems(**problems))
        self.dataset.videos.problems = problems.get("unreadable", {})
        metrics_path = self.layout.work.metrics if self.dataset.has_labels else None
        if metrics_path:
            self.compute_metrics()
        else:
            self.detect_events()
        stages.record_run(self.dataset, self.index_path, metrics_path)
        publish_previews(self.dataset, self.index_path, thread_count=1)
        stages.publish_page(self.dataset)
        return self.layout.page
