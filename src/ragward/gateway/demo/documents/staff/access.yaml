collection: staff
sensitivity: internal
readers: [everyone]
