"""Aider."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host("Aider", rules=RuleFiles(r"\ACONVENTIONS\.md"))
