collection: finance
sensitivity: confidential
readers: [role:finance]
denied: [group:contractors]
