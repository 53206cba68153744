"""Writes the API reference and the stubs for editors from the source. From the repository root: make generate"""
