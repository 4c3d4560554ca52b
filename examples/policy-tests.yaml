# Expectations for the starter policy: ragward policy test examples/policy-tests.yaml
# Each user reads exactly the documents listed.
documents:
  handbook: {collection: staff, sensitivity: internal}
  salaries: {collection: hr, sensitivity: restricted, readers: [role:hr]}
  forecast: {collection: finance, sensitivity: confidential}
users:
  sam: {reads: [handbook]}
  hana: {groups: [people-team], reads: [handbook, salaries]}
  felix: {groups: [finance], reads: [handbook, forecast]}
  temp: {groups: [finance, contractors], reads: [handbook]}
