"""Paths of the shipped workflow, domains and banks, in a wheel or in a checkout."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parent
_BUNDLED_DIRECTORY = _PACKAGE_DIRECTORY / "bundled"
ROOT = _BUNDLED_DIRECTORY if _BUNDLED_DIRECTORY.is_dir() else _PACKAGE_DIRECTORY.parent.parent
SNAKEFILE = ROOT / "Snakefile"
CONFIG = ROOT / "config"
DEFAULT_MODEL = "PE-Core-L-14-336"
CPU_MODEL = "ViT-B-16-SigLIP2"  # the default of commands without --model if no GPU is usable
SHIPPED_DOMAINS = ("surveillance", "online-video", "pedestrians")


def get_domain_path(domain: str) -> Path:
    """Resolve a domain to its file.

    Args:
        domain: One of `SHIPPED_DOMAINS`, or the path of a domain file.

    Returns:
        The path, which is not checked for existence.
    """
    if domain in SHIPPED_DOMAINS:
        return CONFIG / "domains" / f"{domain}.yaml"
    return Path(domain).expanduser()


def get_shipped_bank_path(domain: str, normality_aware: bool = True) -> Path:
    """Return the path of a shipped bank.

    Args:
        domain: One of `SHIPPED_DOMAINS`.
        normality_aware: False selects the variant without normality-aware prompts.

    Returns:
        The path of the bank's YAML file.
    """
    return CONFIG / "banks" / f"{domain}{'' if normality_aware else '-no-na'}.yaml"
