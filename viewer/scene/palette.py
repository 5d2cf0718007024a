"""The colours of the pictures, and what each one means."""

from collections.abc import Mapping

from gpu_pipeline import toolkit

Palette = Mapping[str, str]

# Checks of one role share a colour: on the dark theme, and on the light one.
_ROLES: dict[toolkit.ColourRole, tuple[str, str]] = {
    "error": ("#ff5a47", "#d42a16"),
    "strain": ("#ee88bb", "#ff88bb"),
    "warning": ("#f5ec5b", "#d9c400"),
    "sag": ("#cc7744", "#995500"),
    "caution": ("#c9a2ff", "#9d6bdb"),
    "sealed": ("#f51fff", "#6a0f8a"),
    "suction": ("#0a8577", "#0b4a52"),
    "gap": ("#9aa3b2", "#667085"),
    "gain": ("#3ddc9b", "#008a5c"),
    "loss": ("#7a5560", "#e3bcc5"),
}


def _rows_of_checks(*, faults: bool) -> dict[str, tuple[str, str, str]]:
    checks = toolkit.ALL_CHECKS.items()
    return {kind: (*_ROLES[one.colour_role], one.legend) for kind, one in checks if one.is_fault == faults}


# On the dark theme, on the light theme, and in the legend, which keeps this order and skips those with "".
_COLOURS = {
    "background": ("#191c21", "#fbfcfd", ""),
    "grid": ("#242830", "#eceff3", ""),
    "grid_major": ("#343a45", "#d5dae2", ""),
    "ink": ("#e8ebf0", "#1c2330", ""),
    "ghost": ("#aebdd2", "#3c4c66", ""),
    "gpu_picked": ("#bfe3ff", "#1463a8", ""),
    "bridged_picked": ("#dff5d2", "#3f7a28", ""),
    "cpu_picked": ("#ffe0a8", "#b86e00", ""),
    "sheet": ("#2b3039", "#eceff3", ""),
    "sheet_edge": ("#8892a3", "#8892a3", ""),
    "material": ("#d9c7a3", "#ecdcb9", ""),
    "x_axis": ("#f0736a", "#c7362b", ""),
    "y_axis": ("#7ccf6b", "#2b8a1f", ""),
    "z_axis": ("#6fb2ff", "#1c67c7", ""),
    # Blue against orange stays apart under every common kind of colour blindness. The green is paler.
    "gpu": ("#3d9be9", "#3d9be9", "GPU layer"),
    "bridged": ("#9ccf8f", "#9ccf8f", "Bridged or open layer"),
    "cpu": ("#f0a01e", "#f0a01e", "CPU layer"),
    "supports": ("#c5cad3", "#bcc2cc", "Supports"),
    "tip": ("#ffffff", "#39424f", "Tip"),
    "own_tip": ("#3ddc9b", "#008a5c", "Tip placed by hand"),
    "kept_free": ("#ff8fc8", "#f078b4", "Kept free"),
    "at_fault": ("#ff2a55", "#e0002e", "Region at fault"),
    "open_end": ("#ffffff", "#1c2330", "Open end"),
    "place": ("#ffffff", "#1c2330", "Where the GPU gave up"),
    "bridge": ("#ff4fc3", "#c4108a", "Bridged gap"),
    "open_chain": ("#ffb8b0", "#3d2bff", "Chain left open"),
    "mesh_edge": ("#d9ffc2", "#6b5200", "Mesh edge at fault"),
    **_rows_of_checks(faults=True),
    "bridges": ("#5ff0f0", "#14d2cd", "Bridge"),
    **_rows_of_checks(faults=False),
    "hard_to_cut": (*_ROLES["warning"], "Hard to cut"),
    "loose": (*_ROLES["error"], "Loose"),
    "unpinned": (*_ROLES["caution"], "Unpinned"),
    "exposed": (*_ROLES["sealed"], "Exposed dowel end"),
    "piece": ("#8fe3ec", "#8fe3ec", "Selected piece"),
    "dowel": ("#8a5a2b", "#8a5a2b", "Dowel"),
    "cut": ("#ff5040", "#d42a16", "Cut"),
    "engraving": ("#1420a8", "#1420a8", "Engraving"),
    "left_out": ("#5a6170", "#c3c9d4", "Left out"),
    "below": ("#8892a3", "#8a94a6", "Layer below"),
    "segments": ("#7dffd4", "#007a55", "Raw cut"),
    "traced": ("#8fc9ff", "#1463a8", "Segment"),
    "light_load": ("#1f3346", "#e2eefa", "1 to 3 in a cell"),
    "medium_load": ("#2f5a6b", "#b5dbd6", "4 to 31"),
    "heavy_load": ("#8a6a1c", "#f7d58a", "32 to 511"),
    "extreme_load": ("#b3362b", "#f59a8c", "512 or more"),
    "crossing": ("#f5ec5b", "#a88f00", "Crossing"),
    "rounded": ("#ff8a3d", "#e05a00", "Crossing, rounded"),
    "touch": ("#c9a2ff", "#7d45d6", "Touch"),
    "kept": ("#3ddc9b", "#008a5c", "Kept"),
    "dropped": ("#ff6f7d", "#d42a45", "Dropped"),
    "picked": ("#ffe14d", "#e0008a", "Picked segment"),
    "baseline": ("#ffd9e2", "#7a1030", "Baseline's outline"),
    "only_first": ("#ff5c8a", "#d6004f", "Only in first (the baseline)"),
    "only_second": ("#00c878", "#007a3d", "Only in second (shown)"),
    "negative": ("#ff6f7d", "#d42a45", "Negative volume"),
    "volume": ("#7f8ba0", "#7f8ba0", "Printer's volume"),
    "outside": ("#ff2a2a", "#e00000", "Does not fit"),
    "open_edges": ("#6fee2e", "#2fa800", "Open edge"),
    "non_manifold_edges": ("#7d45ff", "#5c2318", "Non-manifold edge"),
    "flipped_faces": ("#b3205a", "#ff9c8a", "Flipped face"),
    "degenerate_faces": ("#3ddc9b", "#008a5c", "Degenerate face"),
}
STATE_COLOURS = ("gpu", "bridged", "cpu")
"""By the codes of `LayerStack.states`."""
DARK: Palette = {name: dark for name, (dark, _, _) in _COLOURS.items()}
LIGHT: Palette = {name: light for name, (_, light, _) in _COLOURS.items()}
MEANINGS = {name: meaning for name, (_, _, meaning) in _COLOURS.items() if meaning}


def is_light(palette: Palette) -> bool:
    return int(palette["background"][3:5], 16) > 128
