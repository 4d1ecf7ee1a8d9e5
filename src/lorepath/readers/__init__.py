"""One module for each format. Readers yield records and never write."""
