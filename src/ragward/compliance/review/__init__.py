"""Human review of held and down-voted answers."""
