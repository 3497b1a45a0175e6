import pytest

from tagging.datasets.reading import read_dataset


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read one file's text or bytes, on a site that has the movies 1, 2, 3 and 1234."""
    folder = tmp_path_factory.mktemp("files")

    def read(content, name="data.csv", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset([folder / name], known_movies=[1, 2, 3, 1234], **options)

    return read
