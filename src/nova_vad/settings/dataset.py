"""The entries of the section `datasets`."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from nova_vad.settings.base import (
    Count,
    Names,
    Number,
    Paths,
    SettingsSection,
    UserPath,
    define_setting,
    reject_boolean,
)
from nova_vad.settings.encoder import EncoderSettings
from nova_vad.settings.regions import Crops, Masks

DEFAULT_FEATURE_STRIDE = 16
CropIndex = Annotated[int, BeforeValidator(reject_boolean), Field(ge=0, le=9)]


class DatasetSettings(SettingsSection):
    """One entry of `datasets`. It needs `videos`, `features` or `samples`."""

    videos: Paths = define_setting(
        None,
        (),
        "Video files, and directories to search recursively. With `features` or `samples`, they "
        "are matched by name and only played.",
    )
    features: Paths = define_setting(
        None,
        (),
        "`.npy` feature files, or directories of them, to score instead of videos. `encoder` must "
        "name the model that made them.",
    )
    samples: Paths = define_setting(
        None,
        (),
        "The sample files of an exported project, to score instead of videos. They fix `encoder` "
        "and the sampling keys of `method`.",
    )
    feature_stride: Count = define_setting(
        None,
        DEFAULT_FEATURE_STRIDE,
        "The frames per row of the features. For the files of `nova-vad export`, give its "
        "`--stride`, which is 1 by default.",
    )
    feature_crop: CropIndex | None = define_setting(
        None,
        None,
        "The crop to read. In VadCLIP's files, 0 is the centre, 1 to 4 are the corners, and 5 to 9 "
        "their mirror images. Default: the first of several files, or the mean over an array's "
        "crops.",
    )
    encoder: EncoderSettings | None = define_setting(
        None,
        None,
        "The keys of `encoder` that differ for this dataset. It inherits the others, except the "
        "`pretrained` of another model. To run several encoders, list the videos once per "
        "encoder.",
    )
    include: Names = define_setting(
        "metrics",
        (),
        "Score only these videos. An entry is a full name, the end of a name, a directory, a "
        "path, or a pattern with `*`, `?` or `[...]`, tried in that order. It must match a video.",
    )
    exclude: Names = define_setting(
        "metrics",
        (),
        "Leave these videos out, also of normal footage. Entries are as for `include`, but may "
        "match nothing. A readable video that is excluded from `videos` and listed under "
        "`reference` or `events.calibrate` is used there.",
    )
    annotations: UserPath | None = define_setting(
        None, None, "A file or directory of labels. Without labels there are no metrics."
    )
    annotation_unit: Literal["frames", "seconds"] | None = define_setting(
        "metrics", None, "The unit of a table of labels that does not state one."
    )
    unlisted: Literal["error", "normal"] = define_setting(
        "metrics",
        "error",
        "`normal` counts a video that the annotations omit as free of anomalies.",
    )
    benchmark: Literal["ucf-crime", "xd-violence"] | None = define_setting(
        "metrics",
        None,
        "Select the official test videos wherever they lie below `videos`, and refuse an "
        "incomplete set before any frame is embedded. XD-Violence's training videos must be in "
        "other directories than its test videos.",
    )
    labels_from_folders: bool = define_setting(
        "metrics",
        False,
        "Instead of `annotations`, label each whole video with the name of its directory.",
    )
    fps: Annotated[Number, Field(gt=0, le=10000)] | None = define_setting(
        "embed",
        None,
        "The frame rate of directories of images, and of features without videos. Default: 30.",
    )
    # `VideoSet.digest` puts these three in the key of `index_videos`.
    segments: bool | None = define_setting(
        None,
        None,
        "By default, a camera's files are joined by their times. `true` also joins each "
        "directory's numbered files in natural order, and `false` joins nothing.",
    )
    time_pattern: str | None = define_setting(
        None,
        None,
        "The form of the time at the end of a file's path, such as `{camera}_%d-%m-%Y_%H%M%S` or "
        "`%Y%m%d/%H/%M`. It takes `%Y %y %m %b %d %H %I %p %M %S %z %%` as in strftime, `%f` for "
        "a fraction of a second, `%s` for POSIX seconds, `{camera}` for the camera's name and `*` "
        "for text to ignore (at most four of the last two). Without a date, a directory must give "
        "it. It is tried before the built-in formats, and must fit a video.",
        max_length=255,
    )
    timezone: str | None = define_setting(
        None,
        None,
        "The zone of the cameras' clocks and of the events' times: an IANA name, `UTC`, or an "
        "offset such as `+01:00`. Default: the machine's.",
    )
    reference: Paths = define_setting(
        None,
        (),
        "Files or directories of normal footage from the same cameras, which add the method "
        "`reference` beside `nova`. It uses target footage, so it is not zero-shot. For a dataset "
        "of features, they are feature files.",
    )
    optional_reference: bool = define_setting(
        None, False, "If `reference` holds no footage, run without that method instead of stopping."
    )
    feedback: UserPath | None = define_setting(
        None,
        None,
        "The table of events that you marked as normal, which runs only read. Default: "
        "`feedback.csv` in the dataset's results, to which `nova-vad dismiss` appends.",
    )
    crop: Crops = define_setting(
        None,
        {},
        "The only rectangle to score, as `X,Y,W,H` in pixels from the top left of the upright "
        "frame; or a rectangle by camera, as in `{gate: [0, 120, 640, 360]}`, where `'*'` stands "
        "for the other cameras. It also applies to that camera's normal footage.",
    )
    mask: Masks = define_setting(
        None,
        {},
        "Rectangles of the whole frame to hide, such as a screen or a road. The forms are those "
        "of `crop`, each may be a list of up to 100, and those of `'*'` apply to every camera.",
    )
    motion_crop: bool = define_setting(
        None,
        False,
        "Also score the half-size window with the most motion, for small figures. It affects the "
        "events' strength, which then has another default limit, and not the frame scores.",
    )
    domain: str = define_setting(
        None, "surveillance", "`surveillance`, `online-video`, `pedestrians` or a domain file."
    )
    banks: Paths = define_setting(
        None, (), "Bank files. Default: the domain's shipped bank, unless `generate` is set."
    )
    banks_without_na: Paths = define_setting(
        None,
        (),
        "The counterparts of `banks` for the ablation, paired in order. The last of the shorter "
        "list is used again.",
    )
    generate: int = define_setting(
        None,
        0,
        "The number of banks that the LLM writes, as `banks/<dataset>/generated-<number>.yaml`.",
        ge=0,
        le=100,
    )
    shards: Count | None = define_setting(
        None,
        None,
        "The number of embedding jobs. Default: one per 2 GB of video, and at least one per local "
        "GPU.",
    )

    @model_validator(mode="after")
    def _check_exclusive_keys(self) -> Self:
        if self.annotations and self.labels_from_folders:
            raise ValueError("give either `annotations` or `labels_from_folders`, not both")
        if self.benchmark and (self.segments or self.time_pattern):
            raise ValueError(
                "a benchmark's clips are never joined; remove `segments` and `time_pattern`"
            )
        return self

    @model_validator(mode="after")
    def _check_inputs(self) -> Self:
        if not self.input_paths:
            raise ValueError("give `videos` or `features`")
        if self.samples and (self.features or self.fps):
            raise ValueError("`features` and `fps` do not apply to `samples`; remove them")
        has_layout = self.feature_stride != DEFAULT_FEATURE_STRIDE or self.feature_crop is not None
        if has_layout and not self.features:
            raise ValueError("`feature_stride` and `feature_crop` apply only to `features`")
        if (self.crop or self.mask or self.motion_crop) and not self.needs_embedding:
            raise ValueError(
                "`crop`, `mask` and `motion_crop` need frames to embed, so they do not apply to "
                "`features` or `samples`"
            )
        return self

    @property
    def input_paths(self) -> tuple[Path, ...]:
        """What is scored: `samples` or `features` if they are set, and otherwise `videos`."""
        return self.samples or self.features or self.videos

    @property
    def needs_embedding(self) -> bool:
        """Whether `videos` are embedded. Otherwise they are only played."""
        return not (self.samples or self.features)

    @property
    def has_snippets(self) -> bool:
        """Whether a row of the features describes several frames, and so shows no motion."""
        return bool(self.features) and self.feature_stride > 1
