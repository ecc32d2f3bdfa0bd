"""Tables on their way out, in every output format, and saved counts on their way back in."""
