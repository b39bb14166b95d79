"""From frames to tracks of head pose, and to slide changes. See docs/video.md."""
