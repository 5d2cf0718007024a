import pytest

from app.ui.shell import recovery


@pytest.fixture
def start(launch, tmp_path, monkeypatch):
    """A window with somebody at it."""
    monkeypatch.setattr(recovery, "_QUIET_MS", 20)
    users = []

    def start(*paths, **options):
        users.append(launch(*paths, saved_at=tmp_path / "settings" / "window.json", **options))
        return users[-1]

    yield start
    for user in users:
        user.window.abandon()
