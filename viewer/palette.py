"""The colours of the pictures, and what each one means."""

from collections.abc import Mapping

from gpu_pipeline import toolkit

Palette = Mapping[str, str]

# What a legend calls each colour, in the order that it lists them.
MEANINGS = {
    "gpu": "GPU layer",
    "cpu": "CPU layer",
    "open_end": "Open end",
    "place": "Where the GPU gave up",
    "bridge": "Bridged gap",
    "open_chain": "Chain left open",
    "mesh_edge": "Mesh edge at fault",
    **{kind: check.legend for kind, check in toolkit.ALL_CHECKS.items() if check.is_fault},
    "bridges": "Bridge",
    **{kind: check.legend for kind, check in toolkit.ALL_CHECKS.items() if not check.is_fault},
    "hard_to_cut": "Hard to cut",
    "loose": "Loose",
    "unpinned": "Unpinned",
    "exposed": "Exposed dowel end",
    "piece": "Selected piece",
    "dowel": "Dowel",
    "cut": "Cut",
    "engraving": "Engraving",
    "left_out": "Left out",
    "below": "Layer below",
    "segments": "Raw cut",
    "gpu_outline": "GPU outline",
    "cpu_outline": "CPU outline",
    "negative": "Negative volume",
    "volume": "Printer's volume",
    "outside": "Does not fit",
    "open_edges": "Open edge",
    "non_manifold_edges": "Non-manifold edge",
    "flipped_faces": "Flipped face",
    "degenerate_faces": "Degenerate face",
}
_ROLES_IN_A_KIT: dict[str, toolkit.ColourRole] = {
    "hard_to_cut": "warning",
    "loose": "error",
    "unpinned": "caution",
    "exposed": "sealed",
}


def is_light(palette: Palette) -> bool:
    return int(palette["background"][3:5], 16) > 128


def _check_colours(by_role: Mapping[toolkit.ColourRole, str]) -> Palette:
    roles = {kind: check.colour_role for kind, check in toolkit.ALL_CHECKS.items()} | _ROLES_IN_A_KIT
    return {kind: by_role[role] for kind, role in roles.items()}


# Blue against orange stays apart under every common kind of colour blindness.
DARK: Palette = {
    "background": "#191c21",
    "grid": "#242830",
    "grid_major": "#343a45",
    "ink": "#e8ebf0",
    "ghost": "#aebdd2",
    "gpu": "#3d9be9",
    "cpu": "#f0a01e",
    "gpu_picked": "#bfe3ff",
    "cpu_picked": "#ffe0a8",
    "open_end": "#ffffff",
    "place": "#ffffff",
    "bridge": "#ff4fc3",
    "open_chain": "#ffb8b0",
    "mesh_edge": "#d9ffc2",
    **_check_colours(
        {
            "error": "#ff5a47",
            "warning": "#f5ec5b",
            "caution": "#c9a2ff",
            "sealed": "#f51fff",
            "suction": "#0a8577",
            "gap": "#9aa3b2",
            "gain": "#3ddc9b",
            "loss": "#7a5560",
        }
    ),
    "bridges": "#5ff0f0",
    "piece": "#8ee6a8",
    "dowel": "#8a5a2b",
    "cut": "#ff5040",
    "engraving": "#1420a8",
    "left_out": "#5a6170",
    "sheet": "#2b3039",
    "sheet_edge": "#8892a3",
    "material": "#d9c7a3",
    "below": "#8892a3",
    "segments": "#7dffd4",
    "gpu_outline": "#9fd4ff",
    "cpu_outline": "#ff8a00",
    "negative": "#ff6f7d",
    "volume": "#7f8ba0",
    "outside": "#ff2a2a",
    "open_edges": "#6fee2e",
    "non_manifold_edges": "#7d45ff",
    "flipped_faces": "#b3205a",
    "degenerate_faces": "#3ddc9b",
    "x_axis": "#f0736a",
    "y_axis": "#7ccf6b",
    "z_axis": "#6fb2ff",
}

LIGHT: Palette = {
    **DARK,
    "background": "#fbfcfd",
    "grid": "#eceff3",
    "grid_major": "#d5dae2",
    "ink": "#1c2330",
    "ghost": "#3c4c66",
    "gpu_picked": "#1463a8",
    "cpu_picked": "#b86e00",
    "open_end": "#1c2330",
    "place": "#1c2330",
    "bridge": "#c4108a",
    "open_chain": "#3d2bff",
    "mesh_edge": "#6b5200",
    **_check_colours(
        {
            "error": "#d42a16",
            "warning": "#d9c400",
            "caution": "#9d6bdb",
            "sealed": "#6a0f8a",
            "suction": "#0b4a52",
            "gap": "#667085",
            "gain": "#008a5c",
            "loss": "#e3bcc5",
        }
    ),
    "bridges": "#14d2cd",
    "cut": "#d42a16",
    "left_out": "#c3c9d4",
    "sheet": "#eceff3",
    "material": "#ecdcb9",
    "below": "#8a94a6",
    "segments": "#007a55",
    "gpu_outline": "#0a4a85",
    "negative": "#d42a45",
    "outside": "#e00000",
    "open_edges": "#2fa800",
    "non_manifold_edges": "#5c2318",
    "flipped_faces": "#ff9c8a",
    "degenerate_faces": "#008a5c",
    "x_axis": "#c7362b",
    "y_axis": "#2b8a1f",
    "z_axis": "#1c67c7",
}
