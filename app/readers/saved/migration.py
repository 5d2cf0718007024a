"""Brings a project that an earlier release wrote up to the present version. Its layers stay the same."""

from typing import Any

from app.plate.project import SavedProject


def migrated_manifest(plain: dict[str, Any]) -> dict[str, Any]:
    """This runs before the manifest is checked, so any value may be of the wrong type."""
    kit = plain.get("kit")
    if plain["version"] == 1 and isinstance(kit, dict) and kit.get("pins") is not None:
        # The kit keeps its dowels through the last piece: it may be cut already, and its edits refer to them.
        return plain | {"kit": {"hide_ends": False} | kit}
    return plain


def migrated_project(project: SavedProject, version: int) -> SavedProject:
    """In version 1 every negative was the plate's. One that cuts a single body becomes that body's own."""
    return (
        project.with_owners_for(part for part in project.parts if part.negative) if version == 1 else project
    )
