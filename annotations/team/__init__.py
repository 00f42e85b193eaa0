"""Agreement, disputes and model reviewers."""
