"""Reading and writing users' own tables and text."""
