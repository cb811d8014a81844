"""Drives the engine and the transformer on one target, within a budget."""
