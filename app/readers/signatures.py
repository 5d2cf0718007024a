"""Tells from its first bytes what a file that could not be read really is."""

import re
from pathlib import Path

# The start of the content, the extensions that it suits, and what it is.
_SIGNATURES = (
    (rb"<!doctype html|<html|<head|<body", (), "a web page (HTML), such as a login page. Download it again"),
    (rb"version https://git-lfs", (), "a Git LFS pointer. Fetch the file itself with `git lfs pull`"),
    (rb"(?s)PK\x03\x04.{26}layerscope\.json", (".layerscope",), "a project. Rename it to .layerscope"),
    (
        rb"PK\x03\x04",
        (".3mf", ".amf", ".layerscope"),
        "a ZIP archive. Unpack it, or if it is a 3MF, rename it to .3mf",
    ),
    (rb"\x1f\x8b\x08|Rar!\x1a|7z\xbc\xaf", (), "a compressed archive. Unpack it first"),
    (rb"\x89PNG|\xff\xd8\xff|%PDF", (), "a picture or a PDF"),
    (rb"\x00\x05\x16\x07", (), "a macOS resource file. Open the one without '._' in its name"),
    (rb"\x00+\Z", (), "only zeros, as an unfinished download leaves. Download it again"),
    (rb"(?:<\?xml[^>]*>\s*)?<amf\b", (".amf",), "an AMF file. Rename it to .amf"),
    (rb"<\?xml", (".amf",), "an XML document"),
    (rb"glTF[\x01\x02]\x00", (".glb", ".gltf"), "a GLB file. Rename it to .glb"),
    (rb"ply[\r\n]", (".ply",), "a PLY file. Rename it to .ply"),
    (rb"solid\b.*\s+facet", (".stl",), "an STL file. Rename it to .stl"),
    (rb"ISO-10303-21", (".step", ".stp"), "a STEP file. Rename it to .step"),
)


def describe_wrong_format(path: Path, head: bytes) -> str | None:
    extension = path.suffix.lower()
    head = head.lstrip(b"\xef\xbb\xbf \t\r\n")
    for signature, extensions, description in _SIGNATURES:
        if extension not in extensions and re.match(signature, head, re.IGNORECASE):
            return f"It is not a valid {extension[1:].upper()} file but {description}."
    return None
