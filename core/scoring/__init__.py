"""From a response to an answer, and from the answer to an outcome."""
