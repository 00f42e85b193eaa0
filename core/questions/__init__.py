"""Video questions: the tree, the search agent, the generator, its verifiers and the audit."""
