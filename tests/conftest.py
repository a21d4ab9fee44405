import subprocess
import sys
from pathlib import Path

import pytest
from toy import write_toy

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "corpus").is_dir():
        pytest.skip("needs the PubMed and MeSH data in ../shared, which is not distributed")
    return SHARED


@pytest.fixture(scope="session")
def meshmark():
    """Run the command as a user would; whatever happens, it shows no traceback."""

    def run(*arguments, stdin=b"", **options):
        command = [sys.executable, "-m", "meshmark", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    return write_toy(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def trained(toy, meshmark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    done = meshmark("train", toy.train, "--mesh", toy.mesh, "-o", folder)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    return folder
