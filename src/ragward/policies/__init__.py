"""Who may do what: principals, labels, the Casbin policy and the filter compiled from it."""
