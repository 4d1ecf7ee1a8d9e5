"""What a person who looks through their memory asks of it: lists a page at a time, and what lies around one thing."""
