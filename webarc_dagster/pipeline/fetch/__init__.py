"""The raw stage: downloads targets and decides what to store."""
