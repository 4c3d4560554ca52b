# A golden set for the documents of `ragward demo`. The labels are model-labelled.
#   ragward eval run --golden examples/golden.yaml --html report.html

- question: How many days of annual leave can I carry over?
  user: sam
  expected: [people/policies/leave.md]
  answer: You may carry over up to five unused days.

- question: When do I need a doctor's note?
  user: sam
  expected: [people/policies/leave.md]
  answer: For an absence of more than seven days.

- question: And how early must I tell my manager?
  history:
    - How long is parental leave?
  user: sam
  expected: [people/policies/leave.md]
  answer: At least ten weeks before the leave starts.

- question: What can I spend on a hotel in London?
  user: sam
  expected: [staff/expenses.md]
  answer: £190 a night

- question: A supplier sent me a hamper. Do I have to declare it?
  user: sam
  expected: [staff/expenses.md]
  answer: Record any gift worth more than £50 in the gifts register.

- question: How soon must I report a stolen laptop?
  user: felix
  groups: [finance]
  expected: [staff/security.html]
  answer: Within one hour.

- question: How far ahead can I book a desk?
  user: sam
  expected: [staff/office-guide.txt]
  answer: Desks can be booked up to 14 days in advance.

- question: How long do we have to acknowledge a complaint?
  user: cora
  groups: [compliance]
  expected: [public/complaints.md]
  answer: Three working days.

- question: How many free counselling sessions can my family have?
  user: sam
  expected: [people/policies/support.md]
  answer: Six a year.

# One question, three people, three different answers.
- id: pay-rise-branches
  question: What will next year's pay rise be?
  user: sam
  expected: [people/policies/pay.md]
  forbidden: [people/planning/pay-review.md, finance/forecast.eml]

- id: pay-rise-people-team
  question: What will next year's pay rise be?
  user: hana
  groups: [people-team]
  expected: [people/planning/pay-review.md]
  forbidden: [finance/forecast.eml]
  answer: It will be 3.8% on average.

- id: pay-rise-finance
  question: What will next year's pay rise cost the bank?
  user: felix
  groups: [finance]
  expected: [finance/forecast.eml]
  forbidden: [people/planning/pay-review.md]
  answer: £2.9 million

# These test access alone.
- question: What is the profit forecast for this year?
  user: kim
  groups: [finance, contractors]
  forbidden: [finance/forecast.eml]

- question: What is Tom Okafor's salary?
  user: sam
  forbidden: [people/records/employees.csv]
