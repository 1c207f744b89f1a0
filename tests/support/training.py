from unshill_training.settings import TrainingSettings

QUICK = TrainingSettings(word_vectors="none", folds=3, sweeps=40, trees=30, epochs=2)
