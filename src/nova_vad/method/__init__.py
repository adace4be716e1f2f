"""The equations of NOVA, as functions of arrays. `scoring.video_scorer` applies them in order.

Shapes: T frames, S samples, C categories, D dimensions, n sentences in a pool.
"""
