"""Arrays in the compact form that script/data.js unpacks."""

import base64
import json
import zlib
from typing import Any

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

Json = dict[str, Any]

_MOST_DECIMALS = 8


def pack(array: np.ndarray, dtype: str = "f4") -> Json:
    """A flat typed array. Its bytes are grouped by significance, which deflates far better."""
    flat = np.ascontiguousarray(array, f"<{dtype}").reshape(-1, 1)
    return {"dtype": dtype, "deflated": _deflated(flat.view(np.uint8).T.tobytes())}


def pack_text(cells: list[str]) -> Json:
    return {"dtype": "json", "deflated": _deflated(json.dumps(cells).encode())}


def pack_exactly(values: np.ndarray) -> Json:
    """Numbers without loss. Short decimals go as whole numbers and a divisor, to be small."""
    values = values if values.dtype == np.float32 else values.astype(float)
    for divisor in 10.0 ** np.arange(_MOST_DECIMALS + 1):
        if _is_whole(values[:16], divisor) and _is_whole(values, divisor):
            return pack(np.round(values.astype(float) * divisor)) | {"divisor": divisor}
    return pack(values, f"f{values.itemsize}")


def pack_coordinates(values: np.ndarray) -> Json:
    """In single precision, unless a large offset would swamp the differences."""
    return pack(values, "f4" if np.abs(values).max() <= 1e3 * np.ptp(values) else "f8")


def size(value: Any) -> int:
    """In bytes of the page."""
    return len(htmlsafe_json_dumps(value))


def address(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _is_whole(values: np.ndarray, divisor: float) -> bool:
    known = values[~np.isnan(values)]
    if (np.abs(known) >= 2**24 / divisor).any():  # float32 holds no larger whole numbers
        return False
    whole = np.round(known.astype(float) * divisor)
    return np.array_equal((whole / divisor).astype(values.dtype), known)


def _deflated(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 1)).decode()
