"""Import each directory in `sys.argv` with FiftyOne, and print what it holds as JSON."""

import json
import sys

import fiftyone as fo


def describe_dataset(directory):
    dataset = fo.Dataset.from_dir(directory, dataset_type=fo.types.FiftyOneDataset)
    clips = {}
    for field in dataset.classes:
        attributes = [f"{field}.label", f"{field}.event_id", "support", "filepath"]
        clips[field] = list(zip(*dataset.to_clips(field).values(attributes), strict=True))
    timestamps = []
    for sample in dataset:
        for field in dataset.classes:
            timestamps += [item.to_timestamps(sample=sample) for item in sample[field].detections]
        sample.frames[1]["note"] = "reviewed"
        sample.save()  # validates the sample against the schema
    return {
        "names": dataset.values("name"),
        "cameras": dataset.values("camera"),
        "frame_counts": dataset.values("metadata.total_frame_count"),
        "classes": dataset.classes,
        "clips": clips,
        "timestamps": timestamps,
        "undeclared_fields": list(dataset.get_dynamic_field_schema()),
        "shuffled_count": len(dataset.shuffle(seed=0).values("id")),
        "edited_frame_count": dataset.count("frames"),
    }


print(json.dumps([describe_dataset(directory) for directory in sys.argv[1:]]))
