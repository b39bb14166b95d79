"""Focus as it happens. See docs/live.md."""
