"""Engines outside pivotlab: a server, a command, saved translations or a Python function."""
