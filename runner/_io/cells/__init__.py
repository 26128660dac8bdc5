"""How single cells are written: labels, numbers, dates and missing values."""
