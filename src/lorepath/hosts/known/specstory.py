"""SpecStory. It is no agent, but saves other agents' sessions inside the project."""

from lorepath.hosts.host import Host

HOST = Host("SpecStory", reader="specstory", history=lambda home: home.in_project(".specstory/history"))
