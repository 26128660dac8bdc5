"""From a file or a frame to cells: one reader for each format, and the rules that they share."""
