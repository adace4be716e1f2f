"""Small synthetic copies of the ShanghaiTech, Avenue and UCSD downloads."""

import numpy as np
from scipy.io import savemat

from support.videos import write_frame_directory, write_video

FRAMES = 24
TRAINING_FRAMES = 240
EVENT = np.arange(FRAMES) >= 10


def write_images(directory, pattern, first=0, count=FRAMES):
    images = np.random.default_rng(list(directory.name.encode())).integers(
        256, size=(count, 48, 64)
    )
    write_frame_directory(directory, images.astype(np.uint8), pattern, first)


def write_mat(path, labels):
    cells = np.empty((1, len(labels)), object)
    for frame, label in enumerate(labels):
        cells[0, frame] = np.diag([0, 0, label]).astype(np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {"volLabel": cells})


def write_shanghaitech(data):
    testing = data / "shanghaitech/testing"
    write_video(data / "shanghaitech/training/videos/01_001.avi", 3)
    (testing / "test_frame_mask").mkdir(parents=True)
    for name in ("01_0014", "12_0175"):
        write_images(testing / "frames" / name, "{:03}.jpg")
        np.save(testing / "test_frame_mask" / name, EVENT.astype(np.uint8))
    return ["01_0014", "12_0175"]


def write_avenue(data):
    for number in (8, 21):
        for part in ("training", "testing"):
            write_video(data / f"Avenue Dataset/{part}_videos/{number:02}.avi", FRAMES, seed=number)
        write_mat(data / f"ground_truth_demo/testing_label_mask/{number}_label.mat", EVENT)
    return ["08", "21"]


def write_ucsd_ped2(data):
    test = data / "UCSD_Anomaly_Dataset.v1p2/UCSDped2/Test"
    write_images(test.with_name("Train") / "Train001", "{:03}.tif", 1, TRAINING_FRAMES)
    for name in ("Test001", "Test002"):
        write_images(test / name, "{:03}.tif", first=1)
        write_images(test / f"{name}_gt", "{:03}.bmp", first=1)
        (test / name / "._.DS_Store").touch()
    (test / "UCSDped2.m").write_bytes(b"TestVideoFile{end+1}.gt_frame = [11:24];\r\n" * 2)
    return ["Test001", "Test002"]


LAYOUTS = {"shanghaitech": write_shanghaitech, "avenue": write_avenue, "ucsd_ped2": write_ucsd_ped2}
