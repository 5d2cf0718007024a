import pytest

from app.readers import read_model
from gpu_pipeline import InputError
from tests.app.readers.files import write_anew


@pytest.fixture
def read(tmp_path):
    def read_content(name, content, **options):
        path = tmp_path / name
        write_anew(path, content)
        return read_model(path, **options)

    return read_content


@pytest.fixture
def refusal(read):
    """The message of the error that the content must give."""

    def message(name, content, **options):
        with pytest.raises(InputError) as caught:
            read(name, content, **options)
        assert str(caught.value).startswith(f"{name}: ")
        return str(caught.value).removeprefix(f"{name}: ")

    return message
