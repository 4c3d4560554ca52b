# The collection comes from the folder above.
sensitivity: confidential
readers: [role:hr]
