"""The server's side of the review screen, whose page is in `review/static/desk`."""
