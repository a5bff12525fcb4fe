"""Every option, described once: its type, default and check. All front doors follow from these."""
