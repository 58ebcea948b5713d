"""Which conversation a hook belongs to, and which row that has."""
