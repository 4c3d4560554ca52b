sensitivity: restricted
readers: [role:hr]
