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


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def run_sql(address, sql):
    import psycopg

    with psycopg.connect(address, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else []


def table_bytes(address):
    """The server's files for Lorepath's tables and indexes, and for the long values that it keeps apart."""
    run_sql(address, "CHECKPOINT")
    own = "SELECT unnest(ARRAY[oid, reltoastrelid]) AS id FROM pg_class WHERE relnamespace = 'lorepath'::regnamespace"
    files = run_sql(address, f"SELECT pg_read_binary_file(pg_relation_filepath(id)) FROM ({own}) AS own WHERE id <> 0")
    return b"".join(data for (data,) in files)


class Cluster:
    def __init__(self, *, durable=False):
        # The server refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="lorepath-pg-"))
        self._durable = durable
        self._names = count()
        self._spare = []
        self.port = free_port()
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        login = ("-U", "lorepath", "-A", "password", "--pwfile", "password")
        self._run("initdb", "--no-sync", *login, "-E", "UTF8", "--no-locale")
        self.start()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories= {'' if self._durable else '-F'}"
        self._run("pg_ctl", "start", "-w", "-l", "server.log", "-o", options)

    def stop(self):
        """At once, as a crash would."""
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def remove(self):
        if (self._folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)

    def address(self, database):
        return f"postgresql://lorepath:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        if self._spare:
            return self._spare.pop()
        name = f"memory{next(self._names)}"
        self.administer(f"CREATE DATABASE {name}")
        return self.address(name)

    def recycle(self, address):
        """Emptying a database is much quicker than making another, and deleting it afterwards."""
        name = address.rpartition("/")[2]
        self.administer(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")
        run_sql(address, f"DROP SCHEMA IF EXISTS lorepath CASCADE; ALTER DATABASE {name} RESET ALL")
        self._spare.append(address)

    def administer(self, sql):
        return run_sql(self.address("postgres"), sql)

    def _run(self, program, *arguments):
        command = [server_folder() / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)
