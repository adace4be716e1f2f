import pytest

from nova_vad.datasets import benchmark_sets
from nova_vad.datasets.annotations import VideoAnnotation
from nova_vad.datasets.benchmark_sets import find_official_benchmark
from nova_vad.datasets.dataset import annotate_videos, check_lengths, select_videos
from nova_vad.errors import NovaError
from nova_vad.resources import CONFIG
from nova_vad.settings import DatasetSettings, Method, Settings
from nova_vad.utils.files import compute_digest
from nova_vad.utils.yaml_files import read_yaml
from nova_vad.video import decoding
from support.videos import write_video

UCF_TEST = [
    "Anomaly-Videos-Part-1/Abuse/Abuse901_x264",
    "Anomaly-Videos-Part-1/Arson/Arson902_x264",
    "Testing_Normal_Videos_Anomaly/Normal_Videos_903_x264",
]
UCF_REST = [
    "Anomaly-Videos-Part-1/Abuse/Abuse904_x264",
    "Normal_Videos_for_Event_Recognition/Normal_Videos_903_x264",
    "Training-Normal-Videos-Part-1/Normal_Videos905_x264",
    "z_Normal_Videos_event/Normal_Videos_903_x264",
]
UCF_LINES = (
    "Abuse901_x264.mp4  Abuse  1  2  -1  -1\n"
    "Arson902_x264.mp4  Arson  3  4  5  6\n"
    "Normal_Videos_903_x264.mp4  Normal  -1  -1  -1  -1\n"
)
XD_TEST = ["videos/A.Film.2001__#1_label_A", "videos/v=a__#1_label_A", "videos/v=b__#1_label_G-0-0"]
XD_REST = ["1-1004/A.Film.2001__#2_label_A", "1-1004/v=c__#1_label_B1-0-0"]
XD_LINES = "v=b__#1_label_G-0-0 1 2\n"


@pytest.fixture
def make_dataset(tmp_path):
    def make(files, lines, **options):
        (tmp_path / "videos").mkdir(exist_ok=True)
        for name in files:
            path = tmp_path / "videos" / f"{name}.mp4"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        (tmp_path / "labels.txt").write_text(lines)
        return DatasetSettings(
            videos=tmp_path / "videos", annotations=tmp_path / "labels.txt", **options
        )

    return make


@pytest.fixture
def small_benchmarks(monkeypatch):
    for benchmark, names in (("ucf-crime", UCF_TEST), ("xd-violence", XD_TEST)):
        digest = compute_digest(sorted(name.rpartition("/")[2] for name in names))
        monkeypatch.setitem(benchmark_sets.DIGESTS, digest, benchmark)
        monkeypatch.setitem(benchmark_sets.SIZES, benchmark, len(names))


def list_annotated_videos(settings):
    return list(annotate_videos(settings, select_videos(settings)))


@pytest.mark.usefixtures("small_benchmarks")
class TestBenchmarks:
    def test_ucf_omits_training_videos_and_copies(self, make_dataset):
        settings = make_dataset(UCF_TEST + UCF_REST, UCF_LINES, benchmark="ucf-crime")
        assert list_annotated_videos(settings) == UCF_TEST

    @pytest.mark.parametrize("normal_listed", [False, True])
    def test_xd_omits_training_videos(self, make_dataset, normal_listed):
        padded = "".join(f"{name}.mp4 Normal -1 -1\n" for name in XD_TEST[:2]) * normal_listed
        settings = make_dataset(XD_TEST + XD_REST, XD_LINES + padded, benchmark="xd-violence")
        assert list_annotated_videos(settings) == XD_TEST

    def test_xd_sorted_into_normal_and_anomalous(self, make_dataset):
        files = [name.replace("videos", "normal") for name in XD_TEST[:2]] + XD_TEST[2:]
        assert (
            list_annotated_videos(make_dataset(files, XD_LINES, benchmark="xd-violence")) == files
        )

    def test_missing_and_duplicated_videos_are_listed_together(self, make_dataset):
        settings = make_dataset(
            [*UCF_TEST[1:], "b/Arson902_x264"], UCF_LINES, benchmark="ucf-crime"
        )
        with pytest.raises(
            NovaError, match=r"(?s)Abuse901_x264: missing.*b/Arson902.*: duplicated"
        ):
            select_videos(settings)

    @pytest.mark.parametrize(
        "filters",
        [
            {"exclude": ["Abuse901_x264", "b/"]},
            {"exclude": ["Abuse/Abuse901_x264.mp4", "b/Arson902_x264"]},
            {"include": ["Anomaly-Videos-Part-1/Arson", "Normal*"]},
        ],
    )
    def test_excluded_videos_may_be_absent(self, make_dataset, filters):
        files = [*UCF_TEST[1:], "b/Arson902_x264"]
        assert (
            list_annotated_videos(make_dataset(files, UCF_LINES, benchmark="ucf-crime", **filters))
            == UCF_TEST[1:]
        )

    def test_annotations_that_lack_a_video_are_refused(self, make_dataset):
        settings = make_dataset(UCF_TEST, UCF_LINES.partition("\n")[2], benchmark="ucf-crime")
        with pytest.raises(NovaError, match=r"2 listed videos .* these are not the official 3"):
            select_videos(settings)

    def test_an_unlabelled_xd_video_is_named(self, make_dataset):
        settings = make_dataset(
            [*XD_TEST, "videos/d_label_G-0-0"], XD_LINES, benchmark="xd-violence"
        )
        with pytest.raises(NovaError, match=r"d_label_G.*: not in the annotations"):
            select_videos(settings)

    def test_a_missing_normal_xd_video_is_detected_and_can_be_excluded(self, make_dataset):
        with pytest.raises(NovaError, match=r"1 more beside .* not the official 3"):
            select_videos(make_dataset(XD_TEST[1:], XD_LINES, benchmark="xd-violence"))
        settings = make_dataset(XD_TEST[1:], XD_LINES, benchmark="xd-violence", exclude=XD_TEST[0])
        assert list_annotated_videos(settings) == XD_TEST[1:]

    def test_a_benchmark_needs_annotations(self, tmp_path):
        with pytest.raises(NovaError, match="needs `annotations`"):
            select_videos(DatasetSettings(videos=tmp_path, benchmark="ucf-crime"))


@pytest.mark.parametrize(
    ("directory", "file", "benchmark", "rest"),
    [
        ("ucf", "Temporal_Anomaly_Annotation_for_Testing_Videos.txt", "ucf-crime", UCF_REST),
        ("xd", "annotations.txt", "xd-violence", XD_REST),
    ],
)
def test_the_real_test_sets_are_selected(
    shared_data, make_dataset, directory, file, benchmark, rest
):
    directory = shared_data / "annotations" / directory
    rows = (directory / "frame-counts.csv").read_text().splitlines()[1:]
    files = [f"test/{row.partition(',')[0]}" for row in rows]
    names = list_annotated_videos(
        make_dataset(files + rest, (directory / file).read_text(), benchmark=benchmark)
    )
    assert names == sorted(files) and find_official_benchmark(names) == benchmark


@pytest.mark.parametrize(
    ("name", "domain"), [("ucf_crime", "surveillance"), ("xd_violence", "online-video")]
)
def test_the_benchmark_configs_have_the_papers_settings(name, domain):
    settings = Settings.model_validate(read_yaml(CONFIG / f"{name}.yaml"))
    (dataset,) = settings.datasets.values()
    assert (dataset.benchmark, dataset.domain) == (name.replace("_", "-"), domain)
    assert settings.method == Method() and not settings.encoder.skip_repeats


def test_a_line_without_a_video_is_an_error_unless_the_video_is_excluded(make_dataset):
    files, lines = ["x/a", "y/b"], "".join(f"{name}.mp4 Fire 1 2 -1 -1\n" for name in "abc")
    for filters in ({}, {"exclude": "y/*"}):
        with pytest.raises(NovaError, match=r"line 3: c\.mp4: matches no video"):
            list_annotated_videos(make_dataset(files, lines, **filters))
    assert list_annotated_videos(make_dataset(files, lines, exclude=["y/*", "c"])) == ["x/a"]
    assert list_annotated_videos(make_dataset(files, lines, include="x")) == ["x/a"]


def test_lengths_are_checked_by_header_and_only_mismatches_are_decoded(tmp_path, monkeypatch):
    files = {"fits": "a.mp4", "headerless": "b.h264", "short": "c.mp4", "timed": "d.mp4"}
    videos = {name: write_video(tmp_path / file, 60) for name, file in files.items()}
    annotations = {
        "fits": VideoAnnotation(("Fire",), ((50, 62),)),
        "headerless": VideoAnnotation(("Fire",), ((50, 59),)),
        "short": VideoAnnotation(("Fire",), ((50, 500),)),
        "timed": VideoAnnotation(("Fire",), ((1, 30),), "seconds"),
    }
    decoded, decode = [], decoding.decode
    monkeypatch.setattr(
        decoding,
        "decode",
        lambda path, **options: decoded.append(path.name) or decode(path, **options),
    )
    expected = r"short \(labels to 500, has 60 frames\), timed \(labels to 30, has 2 s"
    with pytest.raises(NovaError, match=expected):
        check_lengths(videos, annotations)
    assert decoded == ["c.mp4", "d.mp4"]
