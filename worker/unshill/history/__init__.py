"""Who wrote what before: the tables that training, `unshill score` and every worker fill in the same way."""
