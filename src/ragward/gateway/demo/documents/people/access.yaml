collection: hr
sensitivity: internal
readers: [everyone]
