"""The pages in report/, which need no server and no network."""

import base64
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from nova_vad.datasets.annotations import VideoAnnotation
from nova_vad.encoder.weights import Weights
from nova_vad.evaluation.metrics import Row
from nova_vad.events.findings import BankFindings
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.method.arrays import Array
from nova_vad.report.change_tables import build_changes_section, format_headline
from nova_vad.report.details import DetailFileWriter, DetailPacker
from nova_vad.report.glossary import find_terms
from nova_vad.report.metrics_tables import build_metrics_sections
from nova_vad.report.normal_frames import (
    NORMAL_FRAMES_DIRECTORY,
    list_normal_frames,
    write_normal_frames,
)
from nova_vad.report.provenance import build_provenance_section
from nova_vad.report.sections import Section
from nova_vad.report.video_data import build_video_data
from nova_vad.report.viewer_data import build_bank_data
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import FileIndex
from nova_vad.utils.files import write_text

MAX_EXPANDED_ROWS = 20


class BankReport(NamedTuple):
    """What the page shows of one detector.

    Attributes:
        scored_videos: Its frame and sample scores.
        findings: Its events.
        previous_curves: The previous run's frame scores, by file name. May be empty.
    """

    scored_videos: ScoredVideoSet
    findings: BankFindings
    previous_curves: Mapping[str, Array]


@dataclass(frozen=True)
class RunReport:
    """What the page shows of a run, apart from each bank's scores.

    Attributes:
        dataset: The dataset's name, for the title.
        settings: The result of `get_public_settings`.
        weights: The encoder's weights.
        index: The videos and recordings, by name.
        annotations: By file name; empty for an unlabelled dataset.
        previews: The manifest that `write_previews` wrote.
        previews_url: The URL of its directory, relative to the page.
        unreadable: The error message of each unreadable video.
        damaged: The reports of each damaged video.
        changes: Each detector's change since its previous run.
        metrics: The metrics summary; empty for an unlabelled dataset.
    """

    dataset: str
    settings: Mapping[str, Any]
    weights: Weights
    index: Mapping[str, IndexedVideo]
    annotations: Mapping[str, VideoAnnotation]
    previews: Mapping[str, Mapping[str, Any]]
    previews_url: str
    unreadable: Mapping[str, str]
    damaged: Mapping[str, list[str]]
    changes: Mapping[str, Row]
    metrics: Row


def write_report(
    path: Path, curves_directory: Path, run: RunReport, banks: Iterable[BankReport]
) -> list[Path]:
    """Write the viewer page, and the detail files and thumbnails that it loads.

    Args:
        path: The page.
        curves_directory: The directory of the detail files, beside the page's final location.
        run: What is common to all banks.
        banks: Consumed one at a time.

    Returns:
        The detail files and the thumbnails.
    """
    files = FileIndex(run.index)
    video_records = [
        build_video_data(video, run.previews, run.previews_url, run.annotations, run.damaged)
        for video in run.index.values()
    ]
    details = DetailFileWriter(curves_directory)
    encoded_banks, bank_records, detectors = [], list[dict[str, Any]](), {}
    all_findings = []
    for scored_videos, findings, previous_curves in banks:
        bank, previous_by_video = scored_videos.bank, files.join_arrays(previous_curves)
        bank_record = build_bank_data(findings, scored_videos)
        for video_record, (name, video) in zip(
            bank_record["videos"], scored_videos.videos.items(), strict=True
        ):
            packer = DetailPacker(video, bank.categories, previous_by_video.get(name))
            video_record["detail"] = details.add(packer.pack_detail())
            if chunk_indices := range(len(packer.chunk_starts)):
                video_record["chunks"] = [details.add(packer.pack_chunk(i)) for i in chunk_indices]
        encoded_banks.append(bank)
        all_findings.append(findings)
        detectors[findings.name] = scored_videos.detector
        headline = format_headline(run.changes.get(findings.name, {}))
        bank_records.append(bank_record | {"change": headline})
    detail_files = details.finish()
    normal_files = write_normal_frames(
        curves_directory.with_name(NORMAL_FRAMES_DIRECTORY),
        (frame for findings in all_findings for frame in list_normal_frames(findings)),
    )
    normal_urls = {key: f"{file.parent.name}/{file.name}" for key, file in normal_files.items()}
    notes = [note for findings in all_findings for note in findings.notes]
    sections = [
        build_changes_section(
            run.changes, run.metrics.get("side_by_side", []), detectors, files.files
        ),
        *(build_metrics_sections(run.metrics, run.damaged, notes) if run.metrics else []),
        build_provenance_section(
            run.settings, run.weights, encoded_banks, files.files.values(), all_findings
        ),
    ]
    write_page(
        path,
        "index.html",
        run.dataset,
        [section for section in sections if section.tables or section.notes],
        data={"videos": video_records, "banks": bank_records, "normalFrames": normal_urls},
        details=details.inline_details,
        unreadable=run.unreadable,
        annotated="banks" in run.metrics,
    )
    return [*detail_files, *normal_files.values()]


def write_page(
    path: Path, template: str, dataset: str, sections: Sequence[Section], **values: object
) -> None:
    """Render a template to a self-contained HTML file.

    Args:
        path: The output file.
        template: "index.html" or "experiments.html".
        dataset: The dataset's name, for the title.
        sections: The sections, in page order.
        **values: Further template variables.
    """
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nova_vad.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals |= {
        "max_expanded_rows": MAX_EXPANDED_ROWS,
        "find_terms": find_terms,
        "build_import_map": build_import_map,
    }
    created_at = f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}"
    values |= {"dataset": dataset, "sections": sections, "created_at": created_at}
    write_text(path, environment.get_template(template).render(values))


def build_import_map() -> dict[str, dict[str, str]]:
    """Embed the viewer's modules, since a page opened from disk cannot import files.

    The viewer's markup and styles are the module `viewer/assets.js`, so that replacing the import
    map of an earlier version's page replaces the whole viewer.

    Returns:
        An import map from each `viewer/<name>.js` to a data URL.
    """
    directory = Path(__file__).with_name("templates")
    sources = {path.name: path.read_bytes() for path in sorted(directory.glob("viewer/*.js"))}
    assets = {
        key: (directory / name).read_text(encoding="utf-8")
        for key, name in {"markup": "viewer.html", "styles": "viewer.css"}.items()
    }
    sources["assets.js"] = f"export default {json.dumps(assets)};\n".encode()
    imports = {}
    for name, source in sources.items():
        encoded = base64.b64encode(source + f"//# sourceURL=viewer/{name}".encode())
        imports[f"viewer/{name}"] = f"data:text/javascript;base64,{encoded.decode()}"
    return {"imports": imports}
