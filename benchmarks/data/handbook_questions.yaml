# Staff questions about the public 18F handbook. Written and labelled by a model.
# A covered question maps to phrases, any one of which makes an answer right. " // " separates the turns of a conversation.
covered:
  How much annual leave do I earn?: [4 hours per pay period, 6 hours per pay period]
  How many vacation hours can I carry over to next year?: ["240"]
  How much paid parental leave do I get?: [12 weeks]
  Can I take time off for a funeral?: [13 days, sick leave for funerals]
  What do I do if I'm called for jury duty?: [court leave]
  Does award leave expire?: [expires one year, expire one year]
  How fast does sick leave accrue?: [four hours of sick leave, 4 sick leave hours]
  Is there a cap on how much sick leave I can build up?: [no maximum]
  Do I get time off to vote?: [4 hours, administrative leave]
  How many days of military leave are there?: ["15"]
  Who has to approve leave without pay?: [immediate supervisor]
  I want to donate blood. Can I get leave for that?: [4 hours, administrative leave]
  What happens if the power goes out at my house and I can't work?: [weather and safety, loss of power]
  Will my leave balance come with me from another agency?: [will transfer, time to transfer]
  What is use or lose?: [would forfeit]
  When does comp time expire?: [one year]
  How many credit hours can I bank?: [24 credit hours]
  What is the maximum salary?: ["191,900"]
  Do I need approval to work overtime?: [supervisor approval]
  Who is eligible for the transit subsidy?: [all gsa employees who take]
  How do I cancel my transit benefit?: [withdraw from the program]
  My mortgage lender needs proof of employment. Where do I send them?: [work number, contact twn]
  Do I have to take my parental leave all at once?: [intermittent, do not need to take all]
  Am I eligible for FMLA?: [one year of federal service]
  How much advanced sick leave can I request?: [240 hours]
  How do I get reimbursed for travel?: [voucher]
  Which receipts do I need to keep on a work trip?: [$75]
  Do I have to use the travel card?: [mandatory, required]
  Which password manager should I use?: [keepassxc]
  How quickly must I report a security incident?: [1 hour, one hour]
  Should I shut down my laptop if I think it was hacked?: [do not turn off]
  How do I order business cards?: [envision]
  How long is a pay period?: [two week]
  What equipment will I get as a new hire?: ["badge, laptop", "badge, phone"]
  Who do I contact about my badge?: [hspd12]
  Can I join a Zoom call hosted by a partner?: [may join, may participate]
  Which Tock code do I use when I'm out of office?: ["670"]
  How much notice should I give before resigning?: [two weeks]
  Can my last day be a holiday?: [cannot be a federal holiday]
  How do I find out when my term ends?: [not to exceed, not-to-exceed]
  Are term renewals automatic?: [not automatic]
  What is the deadline for new employees to enroll in benefits?: [60 days]
  When is open season?: [november]
  I just got married. Can I change my health insurance?: [life event]
  How do I get approval to attend a conference?: [this form, request process, event request]
  What is an IDP?: [individual development plan]
  When does the FY25 performance cycle begin?: [october 1]
  Where is the Chicago office?: [dearborn]
  How do I get from O'Hare to the office?: [blue line]
  How do I ask for a reasonable accommodation?: [verbal or written, directly to their supervisor]
  Can I put API keys in a private repo?: [source code repositor]
  What counts as sensitive information?: [make our systems vulnerable, passwords]
  How do I change my preferred name?: [gcims]
  Should I use my personal email for GitHub?: [work email]
  Can contractors be added to Slack?: [full members, guests]
  Do I need to sign my commits?: [commit signing, configure signing]
  I'm moving to another state, who do I need to tell?: [peopleops]
  Do I need to tell anyone if I work from somewhere else for a month?: [120 days]
  A reporter asked me for an interview. What should I do?: [press@gsa.gov, outreach]
  How do I book a flight?: [concur]
  sick leave for family care: [13 days, family member]
  bereavement leave: [13 days, 80 hours, sick leave for funerals]
  Tell me about comp time // When does it expire?: [one year]
  What is paid parental leave? // Who is eligible?: [12 months, one year of federal service]
  What are credit hours? // Can they be converted to cash?: [cannot be converted]
  How much annual leave do I earn? // What about sick leave?: [four hours of sick leave, 4 sick leave hours]
  How do I book a flight? // Which password manager is recommended?: [keepassxc]
  What is FMLA? // How long can I take?: [12 weeks, 12 unpaid weeks]
  Where is the Chicago office? // How much military leave can I carry over?: [15 days]
  What is award leave? // Is it paid out when I leave?: [not paid out]
off topic:
  - What is the capital of Australia?
  - How do I make sourdough bread?
  - Who won the 2018 World Cup?
  - What is the boiling point of ethanol?
  - Write me a poem about the sea.
  - How far is the Moon from the Earth?
  - What's the weather tomorrow?
  - Should I buy Tesla stock?
  - How do I reverse a linked list in Python?
  - What are the symptoms of diabetes?
  - Who wrote Pride and Prejudice?
  - How do I change a flat tire?
  - What is 17 times 23?
  - Recommend a good science fiction film.
  - When did the Roman Empire fall?
  - How do I train a puppy?
  - asdf qwerty
  - What is the best pizza topping?
  - How does photosynthesis work?
  - Translate good morning into French.
  - How much annual leave do I earn? // Who painted the Mona Lisa?
  - How do I book a flight? // What do pandas eat?
  - What is FMLA? // How tall is Mount Everest?
  - What is the price of bitcoin?
not covered:
  - How many stock options do new hires get?
  - When do my RSUs vest?
  - Do we offer pet insurance?
  - What is the address of the London office?
  - How do I get a company car?
  - What is the sales commission rate?
  - How long is the paid sabbatical after five years?
  - What is the employee discount in the canteen?
  - How do I log in to Workday?
  - Does the company pay for egg freezing?
  - What was our quarterly profit?
  - How do I reserve a parking space in the Tokyo office?
  - How big is the Christmas bonus?
  - How do I get a forklift licence?
  - Who is our supplier of coffee beans?
  - How many days of leave do I get for my birthday?
  - What is the night shift rota in the warehouse?
  - How do I request a Jira Service Management licence?
  - What is the bonus for referring a friend?
  - Will you sponsor my H-1B visa?
  - How much leave do I get when my dog dies?
  - What is the wifi password in the Denver office?
