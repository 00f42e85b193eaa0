"""Measurements that take too long for tests. docs/performance.md lists them."""
