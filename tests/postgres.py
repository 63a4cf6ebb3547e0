"""A real PostgreSQL server for the tests, on a socket in a scratch folder."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from helpers import require_program


@pytest.fixture(scope="session")
def postgres_server():
    """The connection string of a new server, which stops when the tests end."""
    debian = map(str, Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))  # not on the PATH
    pg_ctl = require_program("pg_ctl", *debian, purpose="the PostgreSQL tests")
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def control(*arguments):
            command = [pg_ctl, "--silent", "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True)

        shutil.chown(folder, user or os.geteuid())
        control("initdb", "-o", "-U tabee --auth=trust --no-sync -E UTF8 --locale=C.UTF-8")
        control("start", "--log=log", "-o", f"-F -k {folder} -p 5432 -h '' -c jit=off")
        yield f"host={folder} port=5432 user=tabee dbname=postgres"
        control("stop", "--mode=immediate")


@pytest.fixture
def postgres(postgres_server):
    """A psycopg connection. Make `TEMP` tables in it, which end with the test."""
    import psycopg

    with psycopg.connect(postgres_server, autocommit=True) as connection:
        yield connection
