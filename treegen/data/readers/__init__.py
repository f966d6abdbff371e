"""One module a format. Each gives Blocks of raw cells, and decides no column's type."""
