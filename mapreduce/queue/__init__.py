"""The server's jobs: the table that holds them and the processes that run them."""
