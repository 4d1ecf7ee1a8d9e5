"""The memories: reasoning, conversation, knowledge, persona, notes and files. They meet only in the graph."""
