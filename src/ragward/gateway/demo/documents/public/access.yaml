collection: website
sensitivity: public
readers: [everyone]
