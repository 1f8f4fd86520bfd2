"""Playing agents on a suite of tasks, into results files that can be resumed and verified."""
