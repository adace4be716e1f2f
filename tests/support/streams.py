"""Videos at 25 fps whose first decodable frame lies after the start of the file."""

from fractions import Fraction

import av
import numpy as np

from support.videos import make_moving_frames, write_video

FPS, SAMPLE_RATE = 25, 48_000


def write_video_after_audio(path, delay, clock_offset=0):
    """Write 1 s of video that starts `delay` seconds after the audio."""
    with av.open(path, "w") as output:
        video = output.add_stream("libx264", FPS, width=64, height=48)
        audio = output.add_stream("aac", SAMPLE_RATE, layout="mono")
        samples = np.zeros((1, round((delay + 1) * SAMPLE_RATE)), np.float32)
        silence = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
        silence.sample_rate, silence.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
        silence.pts = clock_offset * SAMPLE_RATE
        packets = audio.encode(silence) + audio.encode()
        for pts, pixels in enumerate(make_moving_frames(FPS), round((clock_offset + delay) * FPS)):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = pts, Fraction(1, FPS)
            packets += video.encode(frame)
        packets += video.encode()
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def write_video_without_first_keyframe(path, shift=0):
    """Write 3 s of video that decodes from 1 s on. `shift` moves all timestamps, in frames."""
    options = {"x264-params": f"keyint={FPS}:scenecut=0:bframes=0"}
    source = write_video(path.with_name("source.mp4"), 3 * FPS, FPS, options=options)
    with av.open(source) as container, av.open(path, "w") as output:
        stream = output.add_stream_from_template(container.streams.video[0])
        for packet in container.demux():
            if packet.pts:
                packet.pts = packet.dts = packet.pts + shift * packet.duration
                packet.stream = stream
                output.mux(packet)
    source.unlink()
    return path
