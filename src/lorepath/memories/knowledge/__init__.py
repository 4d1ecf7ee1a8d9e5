"""Knowledge memory: documents, files, people and facts, and how they relate."""
