"""Reading files, telling column roles, and reshaping."""
