"""`unshill retrain`: join labels to flags and audit rows, train a candidate, and promote it if it is good."""
