"""One method's rule for each camera that has normal footage."""

import logging
from collections.abc import Mapping

from nova_vad.events.findings import BankFindings
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.scenes import CameraMatcher, Scene, get_camera_label
from nova_vad.video.regions import Region

logger = logging.getLogger(__name__)


class CameraRules:
    """Matches watched footage to normal footage, and logs each camera's outcome once.

    Args:
        option: The option that gave the normal footage, for messages.
        fallback: A sentence on what applies to a camera without any.
        matcher: The normal footage by camera.
        index: Its recordings.
        rules: The rule of each camera of `matcher` that has enough footage.
    """

    def __init__(
        self,
        option: str,
        fallback: str,
        matcher: CameraMatcher,
        index: Mapping[str, IndexedVideo],
        rules: Mapping[str, BankFindings],
    ) -> None:
        self._option, self._fallback, self._matcher, self.rules = option, fallback, matcher, rules
        self._regions = {
            camera: {index[name].region for name in names}
            for camera, names in matcher.members.items()
        }
        self._logged_messages: set[str] = set()

    def find_camera(self, scene: Scene, region: Region) -> str | None:
        """Return the key of `rules` for footage with `scene` and `region`, if there is one."""
        title = get_camera_label(scene.name, scene.camera) or f"A clip in {scene.directory}"
        match = self._matcher.find_camera(scene)
        if not match:
            problem = "does not seem to show this camera"
        elif match.camera not in self.rules:
            problem = "has too little footage of this camera"
        elif self._regions[match.camera] != {region}:
            problem = "has another --crop or --mask than this camera"
        else:
            rule = self.rules[match.camera]
            origin = " ".join(filter(None, [rule.origin, rule.warning]))
            source = f"{match.camera} of {self._option}"
            self._log_once(logging.INFO, f"{title} matches {source} by {match.by}. {origin}")
            return match.camera
        self._log_once(logging.WARNING, f"{title}: {self._option} {problem}. {self._fallback}")
        return None

    def _log_once(self, level: int, message: str) -> None:
        if message not in self._logged_messages:
            self._logged_messages.add(message)
            logger.log(level, "%s", message)
