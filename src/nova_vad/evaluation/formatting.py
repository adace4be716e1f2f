"""Format metrics for terminals and reports: in percent, with their intervals."""

from collections.abc import Iterable, Sequence

from nova_vad.evaluation.metrics import Row

UNDEFINED = "undefined"
PERCENT_DECIMALS = 2


def format_percent(value: float | None, signed: bool = False) -> str:
    """Format a fraction in percent with two decimals, without a percent sign.

    Args:
        value: A fraction of 1, or None if it is undefined.
        signed: Whether to prefix a plus sign to values that round to more than 0.

    Returns:
        The formatted number, or `UNDEFINED`.
    """
    return UNDEFINED if value is None else _format_number(100 * value, PERCENT_DECIMALS, signed)


def format_event_metric(name: str, value: float | None, signed: bool = False) -> str:
    """Format the event metric `name` like `format_percent`, unless it is a rate per hour."""
    if name == "false_alarms_per_hour" and value is not None:
        return _format_number(value, 1, signed)
    return format_percent(value, signed)


def _format_number(value: float, decimals: int, signed: bool) -> str:
    sign = "+" if signed and round(value, decimals) else ""
    return format(value, f"{sign}z.{decimals}f").replace("-", "−")


def format_clock(seconds: float) -> str:
    """Format a time as minutes and seconds, such as `1:02.5`."""
    minutes, remainder = divmod(round(seconds, 1), 60)
    return f"{minutes:.0f}:{remainder:04.1f}"


def format_with_interval(row: Row, column: str, signed: bool = False) -> str:
    """Format a metric as `value [low, high]`, in percent.

    Args:
        row: Holds `column`, `<column>_low` and `<column>_high`.
        column: The metric's key.
        signed: Whether to prefix positive values with a plus sign.

    Returns:
        The formatted metric, without brackets if its interval is undefined.
    """
    value, low, high = (row[column + suffix] for suffix in ("", "_low", "_high"))
    if value is None or low is None:
        return format_percent(value, signed)
    return "{} [{}, {}]".format(*(format_percent(number, signed) for number in (value, low, high)))


def describe_verdict(change: Row, metric: str) -> str:
    """Say whether the paired interval of a change excludes 0, at the precision that is printed.

    Args:
        change: The result of `compute_paired_change`.
        metric: The metric's key.

    Returns:
        "better", "worse", "the same" or "no clear change"; empty if there is no interval.
    """
    low, high = (change[f"{metric}_change_{suffix}"] for suffix in ("low", "high"))
    if low is None:
        return ""
    low, high = (round(100 * bound, PERCENT_DECIMALS) for bound in (low, high))
    if low == high == 0:
        return "the same"
    return "better" if low > 0 else "worse" if high < 0 else "no clear change"


def describe_set(row: Row) -> str:
    """Describe a dataset's size.

    Args:
        row: Holds `videos`, `frames` and `anomalous_frames`, which may be None.

    Returns:
        One sentence.
    """
    size, anomalous = f"{row['videos']:,} videos, {row['frames']:,} frames", row["anomalous_frames"]
    return f"{size}." if anomalous is None else f"{size}, {anomalous:,} of them anomalous."


def describe_chance(row: Row) -> str:
    """State the AUC and AP of random scores.

    Args:
        row: Holds `frames` and `anomalous_frames`.

    Returns:
        One sentence.
    """
    prevalence = row["anomalous_frames"] / row["frames"]
    return f"Chance is 50 for AUC and {format_percent(prevalence)} for AP."


def describe_intervals(resamples: int, seed: int) -> str:
    """State how the intervals were computed.

    Args:
        resamples: The number of bootstrap resamples.
        seed: The bootstrap's seed.

    Returns:
        One sentence.
    """
    return f"Brackets hold 95% intervals from {resamples:,} resamples of the videos (seed {seed})."


def format_columns(rows: Iterable[Sequence[str]]) -> list[str]:
    """Format a table with left-aligned columns.

    Args:
        rows: Equally long rows of cells. The text of a cell is never parsed or stripped.

    Returns:
        One indented line per row.
    """
    # Importing tabulate for this would add about 40 ms to each command.
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [f"  {'  '.join(map(str.ljust, row, widths, strict=True))}".rstrip() for row in rows]
