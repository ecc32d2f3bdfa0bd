"""What a count leaves: the result, its filters, its tables and formats, and its stored form."""
