"""Questions about the log and the catalog; erasure, retention and review."""
