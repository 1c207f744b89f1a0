"""One module a signal. Each loads its own files from a bundle, and scores a batch."""
