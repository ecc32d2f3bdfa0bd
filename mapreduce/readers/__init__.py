"""Each format's way from bytes to text."""
