"""Engines that run a translation model from a hub id or a folder."""
