"""`nova-vad init`."""

import os
from pathlib import Path
from string import Template
from typing import Annotated

from typer import Argument

from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.resources import CONFIG, DEFAULT_MODEL, get_shipped_bank_path


def init(
    directory: Annotated[
        Path, Argument(metavar="DIR", help="The project's directory, which may exist.")
    ],
) -> None:
    """Write a small project that you run with Snakemake."""
    from nova_vad.datasets.videos import find_videos
    from nova_vad.pipeline.encoder_choice import choose_encoder
    from nova_vad.pipeline.project_files import list_workflow_files
    from nova_vad.settings import Method, get_store_directory

    config_path, videos_directory = directory / "config.yaml", directory / "videos"
    sources = {directory / name: source for name, source in list_workflow_files().items()} | {
        config_path: CONFIG / "starter/config.yaml",
        directory / "bank.yaml": get_shipped_bank_path("surveillance"),
    }
    if existing_paths := list(filter(os.path.lexists, sources)):
        raise NovaError(
            "These files exist already; choose another directory:\n"
            + format_bullet_list(existing_paths)
        )
    try:
        videos = find_videos([videos_directory], problems={})
    except NovaError:  # there are none yet
        videos = {}
    encoder = choose_encoder(videos.values(), get_store_directory(None), Method())
    texts = {path: source.read_text(encoding="utf-8") for path, source in sources.items()}
    texts[config_path] = Template(texts[config_path]).substitute(encoder.model_dump())
    for required_directory in (videos_directory, *(path.parent for path in texts)):
        required_directory.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8")
    if encoder.model != DEFAULT_MODEL:
        print(f"No usable GPU, so the config names {encoder.model} in {encoder.frames} mode.")
    print(
        f"Put videos in {videos_directory}, read {config_path}, "
        "then run `snakemake --cores all` in that project's directory."
    )
