"""A throwaway PostgreSQL cluster on loopback, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

PASSWORD = "only-for-this-cluster"


def server_folder():
    """Where `initdb` and `pg_ctl` are, or None."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    return next((Path(each).resolve().parent for each in found if each), None)


class Cluster:
    def __init__(self, *, durable=False):
        # The server refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="lorepath-pg-"))
        self._durable = durable
        self._names = count()
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self._run(
            "initdb",
            "--no-sync",
            "-U",
            "lorepath",
            "-A",
            "password",
            "--pwfile",
            "password",
            "-E",
            "UTF8",
            "--no-locale",
        )
        self.start()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories= {'' if self._durable else '-F'}"
        self._run("pg_ctl", "start", "-w", "-l", "server.log", "-o", options)

    def stop(self):
        """At once, as a crash would."""
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder)

    def address(self, database):
        return f"postgresql://lorepath:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"memory{next(self._names)}"
        self.administer(f"CREATE DATABASE {name}")
        return self.address(name)

    def administer(self, sql):
        import psycopg

        with psycopg.connect(self.address("postgres"), autocommit=True) as connection:
            connection.execute(sql)

    def _run(self, program, *arguments):
        command = [server_folder() / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)
