"""From counts to answers: the tables that a result offers, and the result that users hold."""
