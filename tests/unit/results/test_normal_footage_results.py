"""A saved run with reference footage, calibration and feedback, as its readers see it."""

import json
from dataclasses import replace

import numpy as np
import pytest

import nova_vad
from nova_vad.encoder.weights import write_weights
from nova_vad.errors import NovaError
from nova_vad.events.reference_explanation import format_reference_explanation
from nova_vad.pipeline import event_stages, metric_stages, reference_stages, scoring_stages
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.video_sets import VideoSet
from nova_vad.results.feedback import dismiss_event, undo_dismissal
from nova_vad.results.layout import CALIBRATION, REFERENCE_SPLIT, VIDEOS, ResultsLayout
from nova_vad.results.leaderboard import build_leaderboard
from nova_vad.results.problems import VideoProblems, write_problems
from nova_vad.results.summary import format_comparison, format_history
from nova_vad.scoring.encoded_bank import write_encoded_bank
from nova_vad.scoring.index import write_index
from nova_vad.scoring.samples import write_samples
from nova_vad.settings import Settings
from support.cameras import ACTION, GATE, YARD, make_samples, make_split
from support.reports import WEIGHTS, SyntheticRun
from support.scoring import make_bank_from_pools

SCORED = {
    "gate": make_samples(GATE, 60, seed=1, action=slice(40, 50)),
    "yard": make_samples(YARD, 60, seed=2, action=slice(40, 50)),
}
NORMAL = {"quiet": make_samples(GATE, 60)}
LABELS = "video,start_frame,end_frame\ngate,640,799\nyard,640,799\n"


class NormalFootageRun(SyntheticRun):
    """Runs all stages after sampling. Only the camera of `gate` has normal footage."""

    def __init__(self, directory):
        (directory / "labels.csv").write_text(LABELS)
        dataset = {"videos": directory, "banks": "mine.yaml", "reference": "normal"}
        settings = Settings(
            events={"calibrate": "normal"},
            experiments={"resamples": 100},
            datasets={"d": dataset | {"annotations": directory / "labels.csv"}},
        )
        self.layout = ResultsLayout(directory)
        self.dataset, work = Dataset("d", settings, self.layout), self.layout.work
        self.dataset.videos = VideoSet({name: directory / name for name in SCORED}, {})
        self.index_path, self.problems_path = work.get_index(VIDEOS), work.get_problems(VIDEOS)
        work.locks_directory.mkdir(parents=True)
        write_weights(work.encoder, WEIGHTS)
        write_problems(self.problems_path, VideoProblems())
        bank = make_bank_from_pools([np.array([ACTION] * 2)], [np.array([GATE, YARD]) / 20])
        write_encoded_bank(work.get_encoded_bank("mine"), replace(bank, name="mine"))
        paths = {}
        for split, samples in {
            VIDEOS: SCORED,
            CALIBRATION: NORMAL,
            REFERENCE_SPLIT: NORMAL,
        }.items():
            index, read_videos = make_split(samples, f"/{split}")
            paths[split] = work.get_index(split), work.get_samples(split)
            write_index(paths[split][0], index.values())
            write_samples(paths[split][1], read_videos())
        for split in (VIDEOS, CALIBRATION):
            self.score_split(split)
        reference_stages.match_calibration_cameras(
            *paths[VIDEOS], *paths[CALIBRATION], work.calibration_cameras
        )
        reference_stages.score_reference(
            *paths[VIDEOS], *paths[REFERENCE_SPLIT], work.reference_scores, settings.method
        )
        event_stages.publish_scores(
            self.dataset, "mine+reference", *paths[VIDEOS][::-1], work.reference_scores
        )
        self.record()

    def score_split(self, split):
        work, method = self.layout.work, self.dataset.config.method
        bank, samples, sample_scores, scores = self.dataset.get_detector_paths("mine", split)
        matches = work.get_matches(split, "mine")
        scoring_stages.match_samples(bank, samples, matches, method, threads=1)
        scoring_stages.score_samples(matches, samples, sample_scores, method)
        index = work.get_index(split)
        scoring_stages.postprocess_scores(sample_scores, samples, index, scores, method)

    def record(self):
        vars(self.dataset).pop("feedback_digest", None)
        self.compute_metrics()
        metric_stages.record_run(self.dataset, self.index_path, self.layout.work.metrics)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return NormalFootageRun(tmp_path_factory.mktemp("normal-footage")).layout.root


@pytest.fixture
def dismissed_run(tmp_path):
    """A run whose reference event was dismissed before it ran again."""
    run = NormalFootageRun(tmp_path)
    results = nova_vad.open_results(tmp_path, method="reference")
    dismiss_event(results.run, results.findings.events[0])
    run.record()
    return tmp_path


@pytest.mark.parametrize("method", ["nova", "reference"])
def test_rescoring_without_a_change_gives_the_saved_findings(directory, method):
    results = nova_vad.open_results(directory, method=method)
    assert not results.findings.has_single_threshold
    assert results.rescore().findings == results.findings


def test_only_the_metrics_of_the_reference_say_that_they_are_not_zero_shot(directory):
    nova, reference = (
        nova_vad.open_results(directory, method=name).metrics_row for name in ("nova", "reference")
    )
    assert (nova["notes"], reference["event_recall"]) == (None, 0.5)
    assert "not zero-shot. It scores 1 video as 0" in reference["notes"]


def test_explain_uses_the_limit_of_the_videos_camera(directory):
    results = nova_vad.open_results(directory)
    sources = [results.explain(name)["rule"]["source"] for name in SCORED]
    assert sources == ["calibration", "default"]


def test_a_reference_score_is_explained_with_its_nearest_normal_frame(directory):
    results = nova_vad.open_results(directory, method="reference")
    explanation = json.loads(json.dumps(results.explain_reference("gate")))
    assert explanation["score"] == results.curves["gate"].max()
    assert explanation["nearest_normal"] == vars(results.findings.events[0].nearest_normal)
    text = "\n".join(format_reference_explanation(explanation))
    assert "The nearest is quiet at" in text and "which reaches the threshold 0.02" in text


def test_a_video_without_reference_is_not_explained(directory):
    with pytest.raises(NovaError, match="does not seem to show the camera of yard"):
        nova_vad.open_results(directory, method="reference").explain_reference("yard")


def test_a_reference_score_is_not_split_into_sentences(directory):
    with pytest.raises(NovaError, match="call `explain_reference`"):
        nova_vad.open_results(directory, method="reference").explain("gate")


def test_a_comparison_with_the_reference_says_that_it_is_not_zero_shot(directory):
    change = nova_vad.compare(directory, method=["nova", "reference"])
    assert any(line.startswith("B: The method reference") for line in format_comparison(change))


def test_the_leaderboard_has_the_reference_and_its_note(directory):
    leaderboard = build_leaderboard([directory])
    assert [row["method"] for row in leaderboard.rows] == ["nova", "reference"]
    assert "not zero-shot" in leaderboard.notes[0]


def test_metrics_history_and_explanations_mention_feedback(dismissed_run):
    results = nova_vad.open_results(dismissed_run, method="reference")
    note = "Feedback on 1 video suppresses 1 event"
    assert note in results.metrics_row["notes"]
    history = "\n".join(format_history(dismissed_run))
    assert note in history and "with feedback" in history
    assert "which was dismissed" in results.explain_reference("gate")["verdict"]


def test_opened_results_follow_an_undone_dismissal_on_request(dismissed_run):
    saved = nova_vad.open_results(dismissed_run, method="reference")
    (suppressed,) = saved.findings.suppressed
    assert saved.with_feedback().findings == saved.findings
    undo_dismissal(saved.run, suppressed.dismissal_id)
    current = saved.with_feedback()
    assert current.findings.events == (replace(suppressed, suppression="", dismissal_id=""),)
    assert (saved.metrics_row["event_recall"], current.metrics_row["event_recall"]) == (0, 0.5)
