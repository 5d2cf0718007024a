"""What an export says about layers of different thickness."""

from collections.abc import Iterator

from app.wording import thickness_text
from app.writers.content import Content
from gpu_pipeline import toolkit

# The other formats give each layer's top or thickness.
_LIMITS = {
    "png": "a printer takes masks for layers of one thickness",
    "svg": "a cutter takes outlines for sheets of one thickness",
    "dxf": "DXF does not say which has which",
}


def thickness_warnings(content: Content, format_key: str) -> Iterator[str]:
    thicknesses = content.stack.thicknesses[content.indices.start : content.indices.stop]
    thinnest, thickest = thicknesses.min(), thicknesses.max()
    if format_key in _LIMITS and toolkit.is_uneven(content.stack.settings) and thickest - thinnest > 1e-6:
        yield (
            f"The layers are {thickness_text(thinnest, thickest)} thick, but {_LIMITS[format_key]}. "
            "A CSV export lists the thickness of each."
        )
