"""From counts to answers: words in context, their neighbours, and keywords."""
