"""The files that every project has, whether `init` or `export` writes it."""

from pathlib import Path

from nova_vad.resources import CONFIG, ROOT


def list_workflow_files() -> dict[str, Path]:
    """Return the shipped Snakefile and profiles of a project, by their path in it."""
    profiles = sorted(ROOT.glob("profiles/*/config.yaml"))
    return {"Snakefile": CONFIG / "starter/Snakefile"} | {
        profile.relative_to(ROOT).as_posix(): profile for profile in profiles
    }
