"""Rerun the experiments of the UTSJ and HACNN papers: python -m benchmarks.papers [utsj|hacnn]"""
