# Questions about the demo's documents, written and labelled by a model. benchmarks/questions.py gives the format.
covered:
  how many holidays do i get: [27 days]
  can I keep leftover leave for next year?: [five unused days]
  we're having a baby, how much time off do I get: [26 weeks]
  when do I need a sick note from the docter: [seven days]
  when is payday: [25th]
  I left my laptop on the train, who do i tell: [service desk]
  got a dodgy email, what now: [report button]
  whats the most I can spend on a hotel in london: ["190"]
  how much do I get for driving my own car: [45p]
  how long do I have to put in my expences: [30 days]
  a supplier gave me a bottle of wine, do I have to declare it?: [gifts register]
  how many days a week do i have to come in: [two days]
  where do we go if there's a fire: [assembly point]
  is there someone I can talk to about stress for free: [counselling sessions]
  How do I reset my password? // How long must it be?: [14 characters]
  Tell me about parental leave // how much notice do I give for it?: [ten weeks]
  What is Ingrid Halvorsen's salary? // What is her bank account?: [ingrid halvorsen]
  when does the office open and how far ahead can I book a desk?: [7:00 && 14 days]
not covered:
  - how long is the sabbatical after 5 years
  - is there a staff car park
  - do we get a christmas bonus
  - how much is the pension contribution
  - can I bring my dog to the office
  - what's the dress code
  - How much annual leave do I get? // can I sell it?
  - What is Maria Lindqvist's salary?
