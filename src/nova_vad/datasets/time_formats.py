"""Parse the start time and the camera's label from the path of a recorder's file.

docs/recordings.md lists the built-in formats.
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

from nova_vad.datasets.search import strip_video_extension
from nova_vad.errors import NovaError

MAX_PATTERN_WILDCARDS = 4  # each one multiplies the backtracking
LABEL_SEPARATORS = " _-.@~,"
MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

# An earlier year comes from a clock that was reset, whose times repeat after each power loss.
_DATE = r"(?P<year>20\d\d)[-_.]?(?P<month>0[1-9]|1[012])[-_.]?(?P<day>[0-3]\d)"
_SHORT_DATE = r"(?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d)"
_TIME = r"(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)s?"
_SEPARATED_TIME = r"(?P<hour>\d\d)[-_:h](?P<minute>\d\d)[-_:m](?P<second>\d\d)s?"
# Six digits alone are parsed as a sequence number, which is no part of the label either.
_END_TIME = (
    r"(?:[-_~. ]{1,3}|[_ ]to[_ ])"
    r"(?:20\d\d(?:[-_.]?\d\d){2}[-_T ]?\d\d(?:[-_.:]?\d\d){2}|\d\d(?:[-_.:]\d\d){2})"
)
_PREFIX, _SUFFIX = r"(?P<prefix>[^/]*?)(?<!\d)", r"(?!\d)(?P<suffix>[^/]*)"
# After a separated date, -0100 may as well be a sequence number, so only ISO 8601 has that sign.
_OFFSET = r"(?P<offset>Z(?![a-z])|[_ ]?UTC|\+\d\d:?\d\d|(?(iso)-(?:0\d|1[012]):?[03]0|(?!)))"
# One or two digits after the time are more often a channel than a counter.
_SEQUENCE_NUMBER = re.compile(
    r"[-_ ](?:(?:part|seg|segment|chunk)[-_]?(\d+)|(\d{3,}))(?![a-z\d]|\.\d)", re.IGNORECASE
)
_DATE_DIRECTORIES = re.compile(
    r"/(?P<year>20\d\d)[-_./]?(?P<month>0[1-9]|1[012])[-_./]?(?P<day>[0-3]\d)"
    r"(?:[-_T ]?\d\d(?:[-_.:]?\d\d){0,2})?(?=/)"
)
# Phones, messengers and screen recorders put a time into the names of unrelated clips.
_PERSONAL_CLIP_NAME = re.compile(
    r"(?:VID|PXL|MOV|IMG|FB_VID)[-_]\d|video_20\d\d-|received_|mmexport|signal-|WhatsApp "
    r"|Screen[-_ ]?(?i:record|cast)|RPReplay"
)


class TimeFormat(NamedTuple):
    """One way to name files.

    Attributes:
        regex: Matches the last `directory_count` directories and the stem, joined by slashes. Its
            groups are the fields of the time, and `prefix`, `camera`, `stream`, `sequence` and
            `suffix`. Without `year` and `epoch`, a directory must give the date.
        directory_count: How many directories `regex` consumes.
        ignored_directories: Matches directories that are no part of the camera's name.
        is_utc: Whether the maker defines the time as UTC.
    """

    regex: re.Pattern[str]
    directory_count: int = 0
    ignored_directories: re.Pattern[str] | None = None
    is_utc: bool = False


class ParsedPath(NamedTuple):
    """What a path states.

    Attributes:
        time: Naive, unless the path or its format fixes the time zone.
        resolution_s: The unit to which `time` is truncated.
        channel: The text that the format defines as the camera or its stream.
        label: `channel`, with any other text around the time.
        sequence_number: A counter after the time.
        time_format: The format that matched.
    """

    time: datetime
    resolution_s: float
    channel: str
    label: str
    sequence_number: int | None
    time_format: TimeFormat


def _define_format(regex: str, ignored_directories: str | None = None) -> TimeFormat:
    directory_regex = re.compile(ignored_directories, re.I) if ignored_directories else None
    return TimeFormat(re.compile(regex, re.ASCII), 0, directory_regex)


def _define_dashcam_format(regex: str) -> TimeFormat:
    """A dashcam puts consecutive files into different directories, by the type of recording."""
    return _define_format(
        regex,
        r"(?<=/)(?:DCIM|Movie|RO|Parking|Normal|Event|Lapse|Manual|Record|Video|Protected|\w+_rec"
        r"|(?:Recent|Saved|Sentry)Clips)(?=/)",
    )


BUILT_IN_FORMATS = (
    # Frigate
    TimeFormat(
        re.compile(rf"{_DATE}/(?P<hour>\d\d)/(?P<camera>[^/]+)/(?P<minute>\d\d)\.(?P<second>\d\d)"),
        directory_count=3,
        is_utc=True,
    ),
    # MediaMTX
    _define_format(
        rf"{_PREFIX}(?P<year>20\d\d)-(?P<month>\d\d)-(?P<day>\d\d)_(?P<hour>\d\d)-(?P<minute>\d\d)"
        rf"-(?P<second>\d\d)-(?P<fraction>\d{{6}})(?:[-_]?(?P<offset>Z|[-+]\d{{4}}))?{_SUFFIX}"
    ),
    # Dahua's cards and FTP uploads
    _define_format(
        rf"{_TIME}-\d\d\.\d\d\.\d\d\[\w+\]\[[^\]]*\]\[(?:0|(?P<stream>\d+))\]",
        r"(?<=/)dav/\d\d/(?:\d+/)*$",
    ),
    # Reolink's cards
    _define_format(
        rf"(?P<camera>Rec[MS])(?:0|(?P<stream>\w))\w_(?:DST)?{_DATE}_{_TIME}_\d{{6}}_\w+",
        r"(?<=/)Mp4Record(?=/)",
    ),
    # Viofo
    _define_dashcam_format(
        rf"(?=\d{{4}}_\d{{4}}_|\d{{14}}_\d{{6,7}}[A-Z]){_DATE}_?{_TIME}"
        r"_(?P<sequence>\d{3,})?[PE]?(?P<camera>[FRTI])?"
    ),
    # BlackVue
    _define_dashcam_format(rf"{_DATE}_{_TIME}_[NEPMIOATBRXGDLYF](?P<camera>[FRIO][LS]?)"),
    # 70mai
    _define_dashcam_format(
        rf"(?:NO|EV|VL|LA|PA){_DATE}-{_TIME}(?:-(?P<sequence>\d{{1,9}}))?(?P<camera>[FBIRC])?"
        r"(?:-\d{14}(?P<stream>[FBIRC])?)?"
    ),
    # Nextbase
    _define_dashcam_format(rf"{_SHORT_DATE}_{_TIME}_(?P<sequence>\d{{3}})_(?P<camera>[BFR][HL])"),
    # Mio
    _define_dashcam_format(
        rf"FILE{_SHORT_DATE}-{_TIME}(?:-(?P<sequence>\d{{6}}))?(?P<camera>[FRI])?"
    ),
    # Thinkware
    _define_dashcam_format(rf"(?:REC|EVT|PARK|MAN)_{_DATE}_{_TIME}_(?P<camera>[FR])"),
    # Vantrue
    _define_dashcam_format(rf"{_DATE}_{_TIME}_(?P<sequence>\d+)_[NEP]_(?P<camera>[ABC])"),
    # Tesla
    _define_dashcam_format(
        rf"{_DATE}_{_TIME}-(?P<camera>front|back|(?:left|right)_(?:repeater|pillar))"
    ),
    # FFmpeg's strftime names, Hikvision, Dahua's exports, Reolink's uploads, `build_segment_name`
    _define_format(
        rf"{_PREFIX}{_DATE}(?:[-_ .]{{1,3}}|(?P<iso>T?)){_TIME}"
        rf"(?:(?:[.,](?!\d\d[-_.:]\d\d)|(?=\d{{3}}(?!\d)))(?P<fraction>\d{{1,9}}))?{_OFFSET}?"
        rf"(?:{_END_TIME}(?:_\d+)?)?{_SUFFIX}"
    ),
    # Without a separator, the hour and the minute could be a counter.
    _define_format(rf"{_PREFIX}{_DATE}[-_T ](?P<hour>\d\d)[-_.:h](?P<minute>\d\d){_SUFFIX}"),
    # POSIX times from 2017 to 2033
    _define_format(rf"{_PREFIX}(?P<epoch>1[5-9]\d{{8}})(?:\.?(?P<fraction>\d{{3,9}}))?{_SUFFIX}"),
    # A time of day below a date directory, which ShanghaiTech's 01_0014 is not
    _define_format(rf"(?=\d{{6}}|\d\d\D\d\d\D){_TIME}"),
    _define_format(rf"{_PREFIX}(?<!\d[-_]){_SEPARATED_TIME}(?:{_END_TIME})?{_SUFFIX}"),
)

_DIRECTIVES = {
    "%Y": ("year", r"\d{4}"),
    "%y": ("year", r"\d\d"),
    "%m": ("month", r"\d\d?"),
    "%b": ("month", f"(?i:{'|'.join(MONTH_NAMES)})"),
    "%d": ("day", r"\d\d?"),
    "%H": ("hour", r"\d\d?"),
    "%I": ("hour", r"\d\d?"),
    "%p": ("meridiem", r"[AaPp][Mm]"),
    "%M": ("minute", r"\d\d"),
    "%S": ("second", r"\d\d"),
    "%f": ("fraction", r"\d{1,9}"),
    "%z": ("offset", r"Z|[-+]\d\d:?\d\d"),
    "%s": ("epoch", r"\d{9,10}"),
    "{camera}": ("camera", r"[^/]+"),
}


def compile_time_pattern(pattern: str) -> TimeFormat:
    """Compile the setting `time_pattern`.

    Args:
        pattern: strftime directives, `{camera}`, `*` and literal text, for the end of a path. Of a
            repeated directive, the first counts.

    Raises:
        NovaError: If `pattern` has an unknown directive, or does not determine a time.
    """

    def create_error(cause: str) -> NovaError:
        return NovaError(
            f"`time_pattern` (--time-pattern) {pattern!r} {cause}. "
            "An example is '{camera}_%d-%m-%Y_%H%M%S'."
        )

    regex, fields = "", set[str]()
    tokens = re.findall(r"%.?|\{camera\}|.", strip_video_extension(pattern.strip("/")))
    for token in tokens:
        if token in _DIRECTIVES:
            field, field_regex = _DIRECTIVES[token]
            regex += f"(?:{field_regex})" if field in fields else f"(?P<{field}>{field_regex})"
            fields.add(field)
        elif token.startswith("%") and token != "%%":
            raise create_error(f"has {token}, which is none of {' '.join(_DIRECTIVES)}")
        else:
            regex += "[^/]*" if token == "*" else re.escape(token[0])
    if tokens.count("*") + tokens.count("{camera}") > MAX_PATTERN_WILDCARDS:
        raise create_error(f"is past the limit of {MAX_PATTERN_WILDCARDS} wildcards")
    if fields.isdisjoint({"hour", "epoch"}):
        raise create_error("has no time of day (%H, %I or %s)")
    if 0 < len(fields & {"year", "month", "day"}) < 3:
        raise create_error("must have the year, the month and the day, or none of them")
    if ("%I" in tokens) != ("%p" in tokens):
        raise create_error("must have both %I and %p, or neither")
    return TimeFormat(re.compile(_PREFIX + regex + _SUFFIX, re.ASCII), tokens.count("/"))


def parse_path(
    directories: Sequence[str], stem: str, user_format: TimeFormat | None = None
) -> ParsedPath | None:
    """Parse a path with the first format that gives a valid time.

    Args:
        directories: The components of the file's absolute directory.
        stem: The file's name without its extension.
        user_format: Takes precedence over the built-in formats.

    Returns:
        None if the path has no time, or is that of a phone's or messenger's clip.
    """
    built_in_formats = () if _PERSONAL_CLIP_NAME.match(stem) else BUILT_IN_FORMATS
    for time_format in (user_format, *built_in_formats) if user_format else built_in_formats:
        count = time_format.directory_count
        text = "/".join([*directories[-count:], stem]) if count else stem
        if not (match := time_format.regex.fullmatch(text)):
            continue
        fields = {name: value for name, value in match.groupdict().items() if value}
        if "year" not in fields and "epoch" not in fields:
            if not (dates := find_date_directories(directories)):
                continue
            fields |= dates[-1].groupdict()
        try:
            return _build_parsed_path(fields, time_format)
        except ValueError:  # such as month 13: the digits are not a time in this format
            continue
    return None


def find_date_directories(directories: Sequence[str]) -> list[re.Match[str]]:
    """Find dates such as `2025-01-31` and `2025/01/31` in `join_directories(directories)`."""
    return list(_DATE_DIRECTORIES.finditer(join_directories(directories)))


def join_directories(directories: Sequence[str]) -> str:
    """Return `/a/b/` for the components `a` and `b`."""
    return "/".join(["", *directories, ""])


def parse_utc_offset(text: str) -> timezone:
    """Parse `+0100` or `+01:00`. Raises a ValueError if the offset is a day or more."""
    offset = timedelta(hours=int(text[1:3]), minutes=int(text[-2:]))
    return timezone(-offset if text[0] == "-" else offset)


def _build_parsed_path(fields: dict[str, str], time_format: TimeFormat) -> ParsedPath:
    suffix, sequence = fields.get("suffix", ""), fields.get("sequence")
    if match := _SEQUENCE_NUMBER.match(suffix):
        suffix, sequence = suffix[match.end() :], match[1] or match[2]
    prefix, suffix = (text.strip(LABEL_SEPARATORS) for text in (fields.get("prefix", ""), suffix))
    channel = "_".join(fields[name] for name in ("camera", "stream") if name in fields)
    label = "_".join(filter(None, (prefix, channel, suffix)))
    if fraction := fields.get("fraction"):
        resolution_s = 10.0 ** -min(len(fraction), 3)
    elif "second" in fields or "epoch" in fields:
        resolution_s = 1.0
    else:
        resolution_s = 60.0 if "minute" in fields else 3600.0
    time = _build_time(fields, time_format.is_utc)
    sequence_number = int(sequence) if sequence else None
    return ParsedPath(time, resolution_s, channel, label, sequence_number, time_format)


def _build_time(fields: dict[str, str], is_utc: bool) -> datetime:
    microsecond = int(fields.get("fraction", "")[:6].ljust(6, "0"))
    if "epoch" in fields:
        return datetime.fromtimestamp(int(fields["epoch"]), UTC).replace(microsecond=microsecond)
    year = int(fields["year"]) + (2000 if len(fields["year"]) == 2 else 0)
    if not 1971 <= year <= 2999:
        raise ValueError(f"year {year} is out of range")
    month_text, hour = fields["month"].lower(), int(fields["hour"])
    month = int(month_text) if month_text.isdigit() else MONTH_NAMES.index(month_text) + 1
    if meridiem := fields.get("meridiem"):
        hour = hour % 12 + (12 if meridiem.lower() == "pm" else 0)
    zone = UTC if is_utc else None
    if offset := fields.get("offset"):
        zone = parse_utc_offset(offset) if offset[0] in "+-" else UTC
    minute, second = int(fields.get("minute", 0)), int(fields.get("second", 0))
    return datetime(year, month, int(fields["day"]), hour, minute, second, microsecond, zone)
