"""An archive in an S3 bucket."""
