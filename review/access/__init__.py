"""Who is visiting, and what they may see and do."""
