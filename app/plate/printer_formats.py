"""The printers' formats that are written, and what each can hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class PrinterFormat:
    label: str
    writer: str
    """The module of `app.writers` whose `write` makes the file."""
    code: str
    """The run code of its masks."""
    version: int | None = None
    grey_bits: int = 8
    can_tilt: bool = True
    has_square_pixels: bool = False
    fades_between: bool = False
    """Whether the normal exposure is reached only after the last transition layer, and not on it."""
    fixed: Mapping[str, str | int] = field(default_factory=dict)
    """The print settings that it cannot hold. The printer takes this value instead, or this other setting."""


def _anycubic(version: int) -> PrinterFormat:
    """Version 515 has one lift for all layers, and gives the screen's size only by one side of a pixel."""
    is_old = version < 516
    return PrinterFormat(
        "Anycubic printer file",
        "anycubic",
        "anycubic",
        version,
        grey_bits=4,
        can_tilt=False,
        has_square_pixels=is_old,
        fades_between=True,
        fixed={"bottom_lift": "lift", "bottom_lift_speed": "lift_speed"} if is_old else {},
    )


FILE_FORMATS: Mapping[str, PrinterFormat] = {
    "goo": PrinterFormat("Elegoo printer file", "goo", "elegoo"),
    "prz": PrinterFormat("Phrozen printer file", "goo", "elegoo"),
    "sl1": PrinterFormat("Prusa SL1 printer file", "sl1", "zlib"),
    "sl1s": PrinterFormat("Prusa SL1S printer file", "sl1", "zlib"),
    # A transition would need settings by layer, which have frozen printers.
    "ctb": PrinterFormat(
        "Chitubox printer file",
        "ctb",
        "chitubox",
        3,
        grey_bits=7,
        can_tilt=False,
        fixed={"transition_layers": 0},
    ),
    "pwmo": _anycubic(515),
    **dict.fromkeys(("pwma", "pwmb", "pwms", "pwmx", "pmsq", "pmx2", "pm3", "pm3m", "pm3r"), _anycubic(516)),
}
"""By extension."""

_UNWRITTEN = """
    cbddlp gktwo fdg phz photon photons cxdlp cxdlpv4 cws lgs lgs30 lgs120 lgs4k zcode zcodex osla osf jxs
    mdlp gr1 vdt svgx nanodlp anet n4 n7 pws pw0 pwx pwsq pwsz pwc px6s
    pm3n pm4m pm4n pm4u pm5 pm5s pm7 pm7m m5sp dlp dl2p pp1 pp1m
"""
UNWRITTEN_FORMATS = frozenset(_UNWRITTEN.split())
"""The extensions of other printers' files."""
READ_FORMATS = (*FILE_FORMATS, "pw0", "pwx")
"""The extensions of the files that can be opened."""
