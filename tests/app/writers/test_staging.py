"""What Windows needs of staging: tempfile's folders are private there, and it retries a refusal for ever."""

import errno
import os

import pytest

from app.writers.staging import explained_errors, staged_file, staged_folder
from gpu_pipeline import InputError

stagers = pytest.mark.parametrize("staged", [staged_file, staged_folder])


@stagers
def test_a_folder_that_only_seems_writable_is_refused_at_the_first_try(staged, tmp_path, monkeypatch):
    tries = []

    def refuse(path, *_):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "mkdir", refuse)
    path = tmp_path / "out"
    with pytest.raises(InputError, match="Access is denied"), explained_errors(path), staged(path):
        pass
    assert len(tries) == 1


@stagers
def test_what_is_staged_lies_in_a_folder_as_open_as_any_other(staged, tmp_path):
    with staged(tmp_path / "out"):
        (workspace,) = tmp_path.iterdir()
        (tmp_path / "plain").mkdir()
        assert workspace.stat().st_mode == (tmp_path / "plain").stat().st_mode
