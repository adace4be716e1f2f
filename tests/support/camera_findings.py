"""A synthetic run whose findings have limits per camera, feedback, windows and normal frames."""

from dataclasses import replace

from nova_vad.events.findings import CameraRule, write_findings
from nova_vad.scoring.reference_scores import NormalFrame
from nova_vad.settings.regions import Rectangle
from nova_vad.video.regions import Region
from support.reports import SyntheticRun, make_curve

CROP, MASK = Rectangle(16, 10, 96, 60), Rectangle(32, 20, 16, 10)
MOTION_WINDOW = Rectangle(64, 40, 48, 30)
NORMAL_FRAME_INDEX = 37
GATE_RULE = CameraRule(
    "gate", "gate", frozenset({"gate/a"}), 2.5, "calibration", "Calibrated.", matched_by="name"
)
OTHER_RULE = CameraRule("", "yard", frozenset({"my yard/b"}), 1.35, "default", "Default.", "Noisy.")


class CameraFindingsRun(SyntheticRun):
    """gate/a has an event, a dismissed one and a region. `clip` has 120 frames at 10 fps."""

    def __init__(self, directory, clip):
        videos = [
            replace(clip, name="gate/a", region=Region(CROP, (MASK,))),
            replace(clip, name="my yard/b"),
        ]
        curves = {"gate/a": make_curve(120, (0, 30, 0.5)), "my yard/b": make_curve(120)}
        labels = directory / "labels.csv"
        labels.write_text("video,start_frame,end_frame\ngate/a,0,30\nmy yard/b,-1,-1\n")
        super().__init__(
            directory, videos, {"mine": curves}, dataset={"annotations": labels}, events={}
        )

    def detect_events(self):
        findings = super().detect_events()
        (event,) = findings.events
        path = str(self.videos[0].path)
        normal_frame = NormalFrame("quiet/c", path, NORMAL_FRAME_INDEX, NORMAL_FRAME_INDEX / 10)
        span = {"start_s": 9, "peak_s": 9, "end_s": 11, "start_frame": 90, "end_frame": 109}
        findings.banks["mine"] = replace(
            findings.banks["mine"],
            cameras=(GATE_RULE, OTHER_RULE),
            events=(replace(event, motion_window=MOTION_WINDOW, nearest_normal=normal_frame),),
            suppressed=(replace(event, suppression="dismissed", dismissal_id="1", **span),),
            feedback_videos=("gate/a",),
        )
        write_findings(self.layout.work.findings, findings)
        return findings
