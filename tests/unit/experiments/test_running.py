import base64
import csv
import statistics
from dataclasses import replace

import numpy as np
import pytest

from nova_vad.experiments import running
from nova_vad.experiments.study import VariantRun
from nova_vad.experiments.sweeps import plan_sweeps
from nova_vad.experiments.variants import Comparison, list_variants, plan_variants
from nova_vad.method.arrays import compute_centroid
from nova_vad.scoring.sample_scores import compute_sample_scores
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import EncoderSettings, Method
from support.studies import make_random_bank, make_random_videos, make_study, sample_test_videos

VIDEOS = make_random_videos(["a", r"$\nosuchsymbol$", "=1+1", "d", "e"])
BANKS = [
    make_random_bank("one", 1),
    make_random_bank("two", 2, text="provenance:\n  refined: true"),
]
PLAIN = [make_random_bank("plain", 3)]


def prepare_study(
    directory, name, sweeps=None, videos=VIDEOS, banks=BANKS, plain=PLAIN, generated=("one", "two")
):
    if name == "sweeps":
        comparisons = plan_sweeps(Method(), sweeps or {"warmup_samples": [8]}, [], {})
    else:
        comparisons = [Comparison(plan_variants(name, Method(), bool(plain)))]
    return comparisons, make_study(
        directory, list_variants(comparisons), videos, banks, plain, generated
    )


def run_experiment(directory, name, **options):
    settings = {
        "encoder": EncoderSettings(),
        "method": Method(),
        "videos": [],
        "directory": directory,
    }
    return running.run_experiment(name, *prepare_study(directory, name, **options), **settings)


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["ablation", "sweeps"])
def test_sharing_work_gives_the_scores_of_separate_runs(tmp_path, name):
    sweeps = {"top_share": [0.2], "window": [9], "stride": [5], "sentences_per_side": [2]}
    comparisons, study = prepare_study(tmp_path, name, sweeps)
    runs = [run for variant in list_variants(comparisons) for run in study.list_runs(variant)]
    shared = dict(study.iter_curves(runs))
    assert len({curves["a"].tobytes() for curves in shared.values()}) == len(runs)
    for (variant, position), curves in shared.items():
        bank = (BANKS if variant.normality_aware else PLAIN)[position]
        first = slice(variant.first_sentences)
        bank = replace(
            bank,
            anomaly=[pool[first] for pool in bank.anomaly],
            normal=[pool[first] for pool in bank.normal],
        )
        for video in sample_test_videos(VIDEOS, variant.method):
            scores = compute_sample_scores(VideoScorer(video, bank), variant.method).scores
            alone = VideoScorer(video).postprocess(scores, variant.method)
            np.testing.assert_allclose(curves[video.name], alone, rtol=1e-5)


def test_without_a_normal_side_the_score_is_the_best_similarity(tmp_path):
    (comparison,), study = prepare_study(tmp_path, "decomposition")
    names, anomaly, *_ = (VariantRun(variant, 0) for variant in comparison.variants)
    curves, method = dict(study.iter_curves([names, anomaly])), names.variant.method
    video = sample_test_videos(VIDEOS, method)[0]
    for run, scores in {
        names: video.samples @ PLAIN[0].class_names.T,
        anomaly: np.sort(np.inner(video.samples, PLAIN[0].anomaly))[..., -3:].mean(axis=-1),
    }.items():
        expected = VideoScorer(video).postprocess(scores.max(axis=1), method)
        np.testing.assert_allclose(curves[run]["a"], expected, atol=1e-6)


def test_listed_banks_are_compared_and_not_averaged(tmp_path):
    section = run_experiment(tmp_path, "main_result", generated=())
    one, two = read_rows(tmp_path / "main_result.csv")
    assert [(row["bank"], row["auc_sd"]) for row in (one, two)] == [("one", ""), ("two", "")]
    assert float(two["auc_change"]) == pytest.approx(float(two["auc"]) - float(one["auc"]))
    assert [[row[0] for row in table.rows] for table in section.tables] == [["one", "two"], ["two"]]

    section = run_experiment(tmp_path, "ablation", generated=())
    rows = read_rows(tmp_path / "ablation.csv")
    assert [row["bank"] for row in rows[::8] + rows[7::8]] == ["plain", "plain", "one", "two"]
    assert [row["auc"] for row in rows[7::8]] == [one["auc"], two["auc"]]
    assert section.tables[2].caption.startswith("Ablation with two")
    assert "±" not in str(section.tables)


def test_a_row_is_the_mean_and_sample_deviation_over_generated_banks(tmp_path):
    section = run_experiment(tmp_path, "ablation")
    baseline, na, *_ = read_rows(tmp_path / "ablation.csv")
    by_bank = read_rows(tmp_path / "ablation_by_bank.csv")
    aucs = [float(row["auc"]) for row in by_bank if row["variant"] == "NA only"]
    assert float(na["auc"]) == pytest.approx(statistics.mean(aucs))
    assert float(na["auc_sd"]) == pytest.approx(statistics.stdev(aucs))
    assert float(na["auc_change"]) == pytest.approx(float(na["auc"]) - float(baseline["auc"]))
    assert [baseline[key] for key in ("auc_sd", "auc_change_high")] == ["", "0.0"]
    assert ["±" in row[1] for row in section.tables[0].rows[:2]] == [False, True]
    assert "2 banks: one, two. one was not refined" in " ".join(section.notes)


def test_one_bank_shows_no_deviation(tmp_path):
    section = run_experiment(tmp_path, "ablation", banks=BANKS[:1], plain=[])
    assert "±" not in str(section.tables)
    assert ["change" in table.caption for table in section.tables] == [False, True]


def test_published_figures_stand_only_beside_a_complete_benchmark(tmp_path, monkeypatch):
    assert "Published" not in str(run_experiment(tmp_path, "main_result").tables)
    monkeypatch.setattr(running, "find_official_benchmark", lambda names: "xd-violence")
    section = run_experiment(tmp_path, "main_result")
    assert section.tables[0].columns[-2:] == ["Published AUC", "Published AP"]
    assert section.tables[0].rows[0][-2:] == ["95.07 ± 0.33", "84.82 ± 0.56"]
    assert read_rows(tmp_path / "main_result.csv")[0]["published_ap_percent"] == "84.82 ± 0.56"
    assert "differs from the paper in skip_repeats" in section.notes[-1]


def test_the_analyses_draw_any_name_and_measure_the_geometry(tmp_path):
    section = run_experiment(tmp_path, "analyses")
    assert all(base64.b64decode(figure.png).startswith(b"\x89PNG") for figure in section.figures)
    by_video = read_rows(tmp_path / "analyses_by_video.csv")
    assert [row["video"] for row in by_video[::2]] == ["a", r"$\nosuchsymbol$", "'=1+1"]
    centre = compute_centroid(
        sample_test_videos(VIDEOS, Method())[0].samples[~VIDEOS["a"][1][::16]]
    )
    expected = centre @ compute_centroid(np.concatenate(BANKS[0].normal))
    assert float(by_video[0]["normal_sentences"]) == pytest.approx(expected)
    means = {row["statistic"]: float(row["mean"]) for row in read_rows(tmp_path / "analyses.csv")}
    assert means["anchor"] > means["normal_sentences"] > means["anomaly_sentences"]
    assert means["anomaly_nearer"] == 0


@pytest.mark.parametrize("name", ["sweeps", "analyses"])
def test_without_anomalies_the_results_are_undefined(tmp_path, name):
    section = run_experiment(
        tmp_path, name, videos=make_random_videos(["calm"], anomalous=0), plain=[]
    )
    assert section.tables[0].rows[-1][1].startswith("undefined")
    assert "no frame is anomalous" in " ".join(section.notes)
