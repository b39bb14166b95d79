"""To and from other libraries, which are extras."""
