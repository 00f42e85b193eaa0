"""Labels and the scores that follow from them, held in memory."""
