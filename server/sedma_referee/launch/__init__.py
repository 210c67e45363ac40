"""Bot programs and their processes: finding, building, starting and ending them."""
