"""The one reader of users' tables. Importing it imports pandas, so rooms do that only when given ``data=``."""

from fair_envs.tables.labels import MAX_LABELS, Groups
from fair_envs.tables.sheet import MAX_BYTES, MAX_ROWS
from fair_envs.tables.table import MAX_FEATURE_CELLS, Features, Table, read_table

__all__ = ["MAX_BYTES", "MAX_FEATURE_CELLS", "MAX_LABELS", "MAX_ROWS", "Features", "Groups", "Table", "read_table"]
