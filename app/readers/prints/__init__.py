"""Resin printers' files. Only headers are checked here. A job decodes the layers, and finds their damage."""

from io import BytesIO
from pathlib import Path

import numpy as np

from app.plate.model import Model
from app.plate.printer_formats import READ_FORMATS
from app.readers.input_file import InputFile, checked_size, describe_wrong_format, errors_naming
from app.readers.prints import anycubic, ctb, goo, sl1
from app.readers.prints.contents import Contents, unreadable
from gpu_pipeline import CancelToken, InputError, Mesh, Progress

_BLOCK_BYTES = 1 << 22
_TETRAHEDRON = [(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)]
_READERS = (goo, anycubic, ctb, sl1)


def model_of(path: Path, progress: Progress | None, cancel: CancelToken) -> Model:
    """A model must have a solid, so it gets a placeholder that stands on the bed."""
    with errors_naming(path):
        size, extension = checked_size(path), path.suffix.lower()[1:]
        with path.open("rb") as stream:
            file = InputFile(path, stream, size, cancel, progress)
            head = file.head()
            # Anycubic's .pws has the same header as its later files, but another run code.
            reader = next((one for one in _READERS if one.recognises(head) and extension != "pws"), None)
            if reader is None or (reader is sl1 and extension not in READ_FORMATS):
                raise _refusal(path, head)
            contents = Contents(_bytes_of(file))
        # Damaged files hold any bit pattern.
        with np.errstate(all="ignore"):
            print_file = reader.read(contents)
    if extension not in reader.EXTENSIONS:
        contents.warnings.append(f"It is named .{extension}, but its format is {print_file.format}.")
    if progress:
        progress(1.0)
    return Model(
        path, Mesh(np.eye(4, 3), _TETRAHEDRON), True, tuple(contents.warnings), print_file=print_file
    )


def _bytes_of(file: InputFile) -> bytes:
    """The whole file, so that the layers stay the same when the file changes or its drive is pulled."""
    # Joining a list of blocks would hold the file twice.
    copy = BytesIO()
    while copy.write(file.stream.read(_BLOCK_BYTES)):
        file.advance()
    return copy.getvalue()


def _refusal(path: Path, head: bytes) -> InputError:
    extension = path.suffix.lower()
    if extension[1:] not in READ_FORMATS:
        return unreadable(f"a {extension} file")
    if not head:
        return InputError("The file is empty.")
    unknown = f"It does not begin as a {extension} file does. It is damaged, or of another format."
    return InputError(describe_wrong_format(path, head) or unknown)
