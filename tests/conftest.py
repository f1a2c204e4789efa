import json
import os
from pathlib import Path

import pytest

from roughkit.cli.main import main


@pytest.fixture(scope="session")
def data():
    """The folder of public tables."""
    if "ROUGHKIT_DATA" not in os.environ:
        pytest.skip("set ROUGHKIT_DATA to the folder of public tables")
    return Path(os.environ["ROUGHKIT_DATA"])


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file; in text, ' / ' is a line break."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(
            content if isinstance(content, bytes) else content.replace(" / ", "\n").encode()
        )
        return path

    return write


class Command:
    def __init__(self, capsys):
        self._capsys = capsys

    def run(self, *arguments):
        status = main([str(argument) for argument in arguments])
        return status, *self._capsys.readouterr()

    def text(self, *arguments):
        status, out, err = self.run(*arguments)
        assert status == 0, err
        return out

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def refusal(self, *arguments):
        """The one line with which a command refuses."""
        status, out, err = self.run(*arguments)
        assert (status, out, err.count("\n")) == (2, "", 1), err
        return err


@pytest.fixture
def cli(capsys):
    return Command(capsys)
