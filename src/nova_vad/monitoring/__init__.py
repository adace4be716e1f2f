"""`nova-vad watch`: finding new files, recording streams, and reporting events as they happen."""
