"""What a count leaves: the counted data, its filters, its sums and its stored form."""
