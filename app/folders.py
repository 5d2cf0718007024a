"""Where the user's own files are kept."""

from pathlib import Path

import platformdirs


def settings_folder() -> Path:
    """Holds window.json and the user's printers. If it ever moved, users would lose both."""
    return platformdirs.user_preference_path("layerscope", appauthor=False)
