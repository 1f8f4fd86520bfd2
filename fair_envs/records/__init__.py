"""What the rooms share to judge decisions that were really made: rates, gaps, and a record to print."""
