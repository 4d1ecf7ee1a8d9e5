"""A `lorepath` command for shell scripts that forks from a process in which the code is loaded, and so starts at once.

Run as `preloaded.py SOCKET`, this is that process, until its stdin closes.
"""

import gc
import json
import os
import pkgutil
import socket
import socketserver
import sys
import threading
import traceback
from importlib import import_module

COMMAND = """#!{python} -IS
import json, os, socket, sys
with socket.socket(socket.AF_UNIX) as link:
    link.connect({address!r})
    socket.send_fds(link, [b"."], [0, 1, 2])
    link.sendall(json.dumps([sys.argv, os.getcwd(), dict(os.environ)]).encode() + b"\\n")
    sys.exit(int(link.recv(8) or 70))
"""


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    pass


class Run(socketserver.StreamRequestHandler):
    def handle(self):
        from lorepath.interfaces.cli import main

        for number, descriptor in enumerate(socket.recv_fds(self.request, 1, 3)[1]):
            os.dup2(descriptor, number)
        sys.argv, folder, environ = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environ)
        sys.stdin, sys.stdout, sys.stderr = map(os.fdopen, range(3), "rww")
        leave = os._exit

        def end(status):
            sys.stdout.flush()
            sys.stderr.flush()
            self.request.sendall(b"%d" % status)
            leave(0)

        os._exit = end  # As a hook ends.
        try:
            main()
        except SystemExit as stop:
            end(stop.code or 0)
        finally:
            traceback.print_exc()
            leave(1)


if __name__ == "__main__":
    import lorepath

    for module in pkgutil.walk_packages(lorepath.__path__, "lorepath."):
        if not module.name.endswith(("__main__", "mcp.server")):
            import_module(module.name)
    gc.freeze()  # A collection in a child would copy every page.
    threading.Thread(target=Server(sys.argv[1], Run).serve_forever, daemon=True).start()
    print("ready", flush=True)
    os.read(0, 1)
