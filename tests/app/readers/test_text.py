"""Text formats as people and programs really save them."""

import codecs
import re

import numpy as np
import pytest

from app.readers import text
from tests.app.readers.files import BOX_VOLUME, TEXT_WRITERS, box, volume

pytestmark = pytest.mark.parametrize("name", TEXT_WRITERS)


def respelled(spell):
    """Changes each coordinate, which are the only numbers here with a point, except in PLY's version."""
    return lambda content: re.sub(
        rb"(?<!ascii )-?\d+\.\d+", lambda number: spell(float(number[0])).encode(), content
    )


VARIANTS = {
    "crlf": lambda content: content.replace(b"\n", b"\r\n"),
    "cr": lambda content: content.replace(b"\n", b"\r"),
    "crcrlf": lambda content: content.replace(b"\n", b"\r\r\n"),
    "no last line end": bytes.rstrip,
    "blank lines": lambda content: b"\n" + content.replace(b"\n", b"\n \n"),
    "bom": lambda content: codecs.BOM_UTF8 + content,
    "utf-16": lambda content: content.decode().encode("utf-16"),
    "capitals": bytes.upper,
    "tabs": lambda content: content.replace(b" ", b"\t"),
    "no-break spaces": lambda content: content.replace(b" ", "\N{NO-BREAK SPACE}".encode()),
    "indents": lambda content: b"  " + content.replace(b" ", b"   ").replace(b"\n", b" \n\t"),
    "dos end mark": lambda content: content + b"\x1a",
    "zero padding": lambda content: content + bytes(100),
    "exponents": respelled("{:.6E}".format),
    "fortran": respelled(lambda value: f"{value:.6E}".replace("E", "D")),
    "signs": respelled("{:+}".format),
    "short": respelled("{:g}".format),
    "long": respelled("{:070.40f}".format),
    "bare points": respelled(lambda value: str(value).strip("0").replace("-0", "-") if value else "0."),
    "unicode minus": respelled(lambda value: str(value).replace("-", "\N{MINUS SIGN}")),
    "commas between": respelled("{},".format),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("chunk_bytes", [text.CHUNK_BYTES, 601])
def test_variants_give_the_same_mesh(read, monkeypatch, name, variant, chunk_bytes):
    monkeypatch.setattr(text, "CHUNK_BYTES", chunk_bytes)
    vertices, faces = box(corner=(-0.5, 0, 0.25))
    model = read(name, VARIANTS[variant](TEXT_WRITERS[name](vertices, faces)))
    assert np.array_equal(model.solid.vertices[model.solid.faces], vertices[faces])
    assert model.warnings == ()


def test_decimal_commas_are_read_aloud(read, name):
    model = read(name, respelled(lambda value: str(value).replace(".", ","))(TEXT_WRITERS[name](*box())))
    assert volume(model.solid) == BOX_VOLUME
    assert "commas" in model.warnings[0]


@pytest.mark.parametrize("spelling", [b"1,050", b"1,050.5"])
def test_thousands_separators_are_refused(refusal, name, spelling):
    assert "comma" in refusal(name, TEXT_WRITERS[name](*box()).replace(b"10.5", spelling))


@pytest.mark.parametrize("spelling", [b"NaN", b"-nan(ind)", b"1.#QNAN0", b"-1.#IND00", b"1.#INF", b"1e999"])
def test_every_spelling_of_not_finite_is_dropped(read, name, spelling):
    model = read(name, TEXT_WRITERS[name](*box()).replace(b"10.5", spelling, 1))
    assert "not finite" in model.warnings[0]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_bad_number_is_named_with_its_line(refusal, monkeypatch, name, line_end):
    monkeypatch.setattr(text, "CHUNK_BYTES", 211)
    before, _, after = TEXT_WRITERS[name](*box()).rpartition(b"10.5")
    line = before.count(b"\n") + 1
    message = refusal(name, (before + b"10.5mm" + after).replace(b"\n", line_end))
    assert message == f"Line {line}: '10.5mm' is not a number."


def test_a_zeroed_block_is_refused(refusal, name):
    content = TEXT_WRITERS[name](*box())
    assert refusal(name, content[:-40] + bytes(16) + content[-24:]).endswith("damaged, or is not text.")
