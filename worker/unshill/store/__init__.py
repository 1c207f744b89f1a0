"""The model store: immutable versions, the pointer that names the one in use, and the rows to retrain on."""
