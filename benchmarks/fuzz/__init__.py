"""Targets for atheris: functions from bytes that may raise only a `RegradeError`."""
