"""From recordings to a meeting folder. See docs/video.md."""
