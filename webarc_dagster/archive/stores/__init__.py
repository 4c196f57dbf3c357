"""The places that can hold an archive: a folder, a Git repository or an S3 bucket."""
