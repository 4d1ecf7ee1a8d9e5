"""GitHub Copilot's chat in VS Code. Its rule files are those of Copilot CLI."""

from lorepath.hosts.host import Host

HOST = Host("Copilot in VS Code", reader="vscode", history=lambda home: home.in_editors(""))
