"""What `unshill demo` needs to run with nothing else installed."""
