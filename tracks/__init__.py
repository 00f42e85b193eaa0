"""Each track's part of the product. docs/architecture.md tells how to add one."""

PACKAGES = ("tracks.geometry", "tracks.video", "tracks.spatial")
