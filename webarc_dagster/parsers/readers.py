"""The extractor's version. Raise it whenever the same bytes would give a different reading."""

# Raise it with any change to a text, a gist or a visible digest: old ones are then made again.
EXTRACTOR_VERSION = 3
