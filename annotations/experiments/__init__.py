"""Running a workflow into a workspace."""
