"""How far pictures are from dSprites' upright ellipses, and how smoothly they move."""

from functools import cache
from itertools import product

import numpy as np

SIDE = 64
SEMI_AXES = (12.8, 7.2)  # pixels along x and y, at scale 1
SCALES = (0.5, 1.0)
_PIXELS = np.arange(SIDE, dtype=np.float32) + 0.5


def centre_of(position: np.ndarray) -> np.ndarray:
    """Pixels, from dSprites' x or y in [0, 1]."""
    return 16 + 32 * position


def ellipses(shapes: np.ndarray) -> np.ndarray:
    """Masks (n, SIDE^2) of the upright ellipses with centre and scale `shapes` (n, 3)."""
    x, y, scale = shapes.astype(np.float32).T[..., None]
    across = ((_PIXELS - x) / (SEMI_AXES[0] * scale)) ** 2
    down = ((_PIXELS - y) / (SEMI_AXES[1] * scale)) ** 2
    return (across[:, None] + down[..., None] <= 1).reshape(len(shapes), -1).astype(np.float32)


def ellipse_error(images: np.ndarray) -> np.ndarray:
    """1 - overlap of each image (n, SIDE^2) in [0, 1] with the ellipse that fits it best.

    Overlap is intersection over union with grey levels as weights, so fading counts as an error.
    Only the data's own ellipses compete: upright, of their proportions and range of sizes.
    """
    grid, masks = _coarse()
    moves = np.array(list(product((0, -1, 1), repeat=3))) * (1, 1, 0.05)
    errors = []
    for image, best in zip(images, grid[_overlap(masks, images).argmax(axis=1)], strict=True):
        for step in np.repeat(0.5 ** np.arange(5), 2):
            tried = best + step * moves
            tried[:, 2] = tried[:, 2].clip(*SCALES)
            overlap = _overlap(ellipses(tried), image[None])[0]
            best = tried[overlap.argmax()]
        errors.append(1 - overlap.max())
    return np.array(errors)


def path_scores(frames: np.ndarray) -> dict[str, float]:
    """Of decoded paths (pairs, T, SIDE^2), each averaged over the pairs.

    - ellipse_error: the mean over the frames between the ends.
    - end_error: the same for the ends, which are true ellipses: what the codec alone costs.
    - jump: the largest distance between two successive frames, in pixel values.
    - swerve: the largest change in the step that the centre of light takes, in pixels.
    """
    light = frames.reshape(*frames.shape[:2], SIDE, SIDE)
    centres = np.stack([light.sum(axis=2) @ _PIXELS, light.sum(axis=3) @ _PIXELS], axis=2)
    centres /= frames.sum(axis=2, keepdims=True).clip(min=1e-6)
    return {
        "ellipse_error": float(ellipse_error(frames[:, 1:-1].reshape(-1, SIDE**2)).mean()),
        "end_error": float(ellipse_error(frames[:, [0, -1]].reshape(-1, SIDE**2)).mean()),
        "jump": _largest(np.diff(frames, axis=1)),
        "swerve": _largest(np.diff(centres, n=2, axis=1)),
    }


def _largest(changes: np.ndarray) -> float:
    return float(np.linalg.norm(changes, axis=2).max(axis=1).mean())


def _overlap(masks: np.ndarray, images: np.ndarray) -> np.ndarray:
    both = images @ masks.T
    return both / (images.sum(axis=1)[:, None] + masks.sum(axis=1) - both)


@cache
def _coarse() -> tuple[np.ndarray, np.ndarray]:
    places = centre_of(np.linspace(0, 1, 17))
    grid = np.array(list(product(places, places, np.linspace(*SCALES, 6))))
    return grid, ellipses(grid)
