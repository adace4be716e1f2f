"""The defaults that `detect`, `embed`, `Scorer` and `gate_and_smooth` share."""

from nova_vad.errors import NovaError
from nova_vad.settings import Method


def resolve_api_method(method: Method | None) -> Method:
    """Enable `scale_with_frame_rate` unless the caller set it explicitly.

    `Method()` and the workflow default to the paper's fixed lengths, for reproducing its figures.
    The API receives video of any frame rate.

    Args:
        method: The caller's parameters, or None for the defaults.

    Returns:
        The parameters, with `scale_with_frame_rate` among their `model_fields_set`.

    Raises:
        NovaError: If `method` is neither a `Method` nor None.
    """
    if method is None:
        method = Method()
    if not isinstance(method, Method):
        raise NovaError(f"`method` must be a nova_vad.Method, not {type(method).__name__}.")
    if "scale_with_frame_rate" in method.model_fields_set:
        return method
    return method.model_copy(update={"scale_with_frame_rate": True})
