"""Checking, mending, copying and purging what is stored."""
