"""Video questions: trees, the agents that search them, and generated questions."""
