"""Compressed input, streamed XML and atomic output."""
