"""Verifying, repairing, copying and purging what is stored."""
