"""The ways of turning a response into an outcome. `registry.py` lists them and chooses one."""
