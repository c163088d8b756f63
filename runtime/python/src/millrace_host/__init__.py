"""Runs one processor for a Millrace worker. The Go package's comment explains the protocol."""
