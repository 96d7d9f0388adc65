"""Codecs: from rows to the points that are mapped, and back."""
