"""Time every path beside its peers, in one run: make bench"""
