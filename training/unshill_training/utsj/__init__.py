"""Train UTSJ: sample the topics, then fit a forest on fold-in features."""
