"""The decisions that a table of candidates records. Importing the modules here imports pandas."""
