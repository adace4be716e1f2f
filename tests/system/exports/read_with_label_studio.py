"""Validate each directory in `sys.argv` with Label Studio's SDK, and print the result as JSON."""

import json
import sys
from copy import deepcopy
from pathlib import Path

from label_studio_sdk.label_interface import LabelInterface


def describe_export(directory):
    interface = LabelInterface((directory / "labeling_config.xml").read_text(encoding="utf-8"))
    interface.validate()
    tasks = json.loads((directory / "tasks.json").read_text())
    unknown_label = deepcopy(tasks[-1]["predictions"][0])
    for region in unknown_label["result"]:
        region["value"]["timelinelabels"] = ["unknown"]
    return {
        "labels": interface.get_control().labels,
        # `validate_task` fails on any task with predictions, so those are validated separately.
        "valid_tasks": [interface.validate_task({"data": task["data"]}) for task in tasks],
        "errors": [
            interface.validate_prediction(prediction, return_errors=True)
            for task in tasks
            for prediction in task["predictions"]
        ],
        "accepts_unknown_label": interface.validate_prediction(unknown_label),
    }


print(json.dumps([describe_export(Path(directory)) for directory in sys.argv[1:]]))
