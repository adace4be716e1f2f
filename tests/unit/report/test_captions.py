from nova_vad.results.layout import VIDEOS
from nova_vad.scoring.score_file import write_scores
from nova_vad.utils.files import write_text
from support.recordings import make_file
from support.reports import SyntheticRun, make_curve


def test_captions_name_the_bank_and_the_method(tmp_path):
    (tmp_path / "labels.csv").write_text("video,start_frame,end_frame\nv,30,59\n")
    curves = {"v": make_curve(120, (30, 59, 0.3))}
    for _ in range(2):  # the second run is compared with the first
        run = SyntheticRun(
            tmp_path,
            [make_file("v", 120)],
            {"mine": curves},
            dataset={"annotations": tmp_path / "labels.csv"},
            methods={"Theirs": {"scores": "theirs.npz"}},
        )
        write_scores(run.layout.get_scores("mine+Theirs"), curves)
        write_text(run.layout.work.get_source_digest(VIDEOS, "mine+Theirs"), "digest")
        page = run.write_page().read_text()
        curves = {"v": make_curve(120, (48, 95, 0.3))}
    assert "bank mine+" not in page
    assert "The method Theirs on the bank mine against NOVA on the bank mine:" in page
    assert "The method Theirs on the bank mine against its previous run:" in page
    assert "With the method Theirs on the bank mine. AUC" in page
