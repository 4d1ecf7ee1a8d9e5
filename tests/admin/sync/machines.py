"""Machines, each with its own home, store, checkout and clock, and ways to look into a sync folder."""

import os
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import zstandard
from msgspec.structs import replace

import lorepath
from lorepath.admin.sync.folder import cipher_of
from tests.admin.stocked import graph_of
from tests.surroundings import Cli, Clock, stored_bytes


class Machine:
    def __init__(self, root, name, folder, *, time="2026-06-01T12:00:00Z", project="shop", owner="ada"):
        self.name, self.folder, self.clock, self.owner = name, Path(folder), Clock(time), owner
        self.home = Path(root) / name
        self.checkout, self.store = self.home / f"work-of-{name}" / project, self.home / "memory.db"
        self.checkout.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def here(self):
        """Make this the machine that the test runs on."""
        names = {"HOME": self.home, "USERPROFILE": self.home, "LOREPATH_MACHINE": self.name}
        with mock.patch.dict(os.environ, {"LOREPATH_OWNER": self.owner} | {k: str(v) for k, v in names.items()}):
            yield

    @contextmanager
    def open(self, **options):
        with self.here(), lorepath.Memory(self.store, cwd=self.checkout, clock=self.clock, **options) as memory:
            yield memory

    def __getattr__(self, method):
        """Call one of `Memory`'s methods on this machine."""

        def call(*arguments, **options):
            with self.open() as memory:
                return getattr(memory, method)(*arguments, **options)

        return call

    def cli(self, *arguments, **options):
        with self.here():
            return Cli(self.store)(*arguments, **options)

    def join(self, other):
        return self.sync(self.folder, key=other.sync_key())

    def texts(self, word):
        return sorted(each.text for each in self.search(word, k=50, all_projects=True) if word in each.text.lower())

    def has(self, word):
        return word.encode() in stored_bytes(self.store)

    def shared_graph(self):
        """What every machine should agree on: each node but for the file that it cites, and its place on its path."""
        nodes = (value for (_, _, checkout), value in graph_of(self.store).items() if not checkout)
        return {
            node.id: (node.kind, node.text, replace(node, path=None).revision, step)
            for node, step in nodes
            if not node.implied and node.kind != "erased"
        }


def settle(*machines):
    for machine in machines * 2:
        machine.sync()


def files_in(folder):
    return {str(each.relative_to(folder)): each.read_bytes() for each in Path(folder).rglob("*") if each.is_file()}


def decrypted(folder, key):
    return b"".join(zstandard.decompress(cipher_of(key).decrypt(each)) for each in files_in(folder).values())
