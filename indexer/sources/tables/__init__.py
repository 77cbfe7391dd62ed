"""Reading CSV files and workbooks: their rows, headers and columns."""
