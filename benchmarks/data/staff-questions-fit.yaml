# Questions in staff's own words about the pages of the public 18F handbook whose paths start with a to l.
# Written and labelled by a model. The answerer's weights are fitted on them. benchmarks/questions.py gives the format.
"0.1.0": {right: 99, wrong: 58, missed: 41, declined: 54, invented: 12, words: 48, ms: 829}
covered:
  i take the bus to work, will they help pay for it?: [eligible for transit subsidies]
  I started driving in so I don't need the metro money anymore. how do I stop it: [withdraw from the program]
  what org code goes on the commuter subsidy application: [T-TECH TRANSFORMATION SERVICE, Q - Federal Acquisition Service]
  my boss isn't showing up in the transit application, what now?: [supervisor is not listed]
  how can i tell if i'm in the union: [bargaining unit status is listed, "8888"]
  can I do four 10s and have fridays off?: ["four, 10 hour days", work longer than 8 hours each day]
  what's the longest day I'm allowed to work on a variable schedule: [single day is 12]
  what schedule do new people start on: [new TTS employees are on a standard schedule]
  Who has to sign off if I want to change my working hours?: [supervisor agreement]
  whats maxiflex: [fewer than 10 days per pay period]
  I normally work 10 hours on Thursday and it's a holiday, what happens with the extra 2 hours?: [make up the hours, 2 extra hours]
  can we pay a guest speaker?: [can not compensate guests]
  does an outside presenter have to sign anything before talking to our guild: [gratuitous services agreement]
  Can a vendor come in and demo why we should buy their product?: [sales pitch, can't talk about how GitHub]
  I'm a reservist and just got called up. who do i talk to: [FAS Benefits Specialist]
  does my time in the army count toward my pension?: [retirement credit for their military service, buy back]
  my husband is being stationed in Germany, can I keep my job and work from there?: [DETO]
  how long does DETO aproval take: [6 months to a year]
  my landlord wants proof of my income: [work number, contact TWN]
  what's our employer code for the work number: ["10536"]
  how long do buisness cards take to show up: [7-10 business days]
  can i get cards with the 18F logo on them: [purchase your own business cards]
  I work from home, can I get pens and notebooks sent to me?: [not able to be sent to teleworkers]
  how do I check if an app is allowed before I install it: [GEAR]
  do npm packages need to go through IT review?: [npm packages, libraries are exempt]
  how long is a LiSaaS ATO good for: [one year]
  Do I get a Mac or a Windows machine?: [supervisor will determine]
  is it ok to update macOS myself: [wait to do any operating system upgrades, should not install updates]
  what's the shortcut to lock my screen: [control + shift + power]
  can i plug my own laptop into the office network: [personal laptops cannot be connected]
  my laptop is in for repair, can I borrow one?: [request a loaner]
  what kind of phone do we get: [iphone]
  how long does the phone pascode need to be: [longer than 14 characters]
  my work cell got shut off, I only ever use it for data. why?: [inactive]
  can I get a second screen for my home office: [home kit]
  will IT give me a bluetooth mouse: [does not provide wireless peripherals]
  I'd like a printer at home, who needs to ok that?: [head of your division]
  someone stole my laptop out of my car, what do i do: [GSA-wide steps, procedures for lost or stolen equipment]
  I got my lost laptop back, can I just start using it again?: [may have been tampered with]
  do thumb drives need to be encrypted: [encrypt all portable media, filevault]
  left my badge at home and can't log in to my computer: [temporarily enabling your computer]
  my mac says smartcard certificate is not trusted: [pencil eraser, poor connection]
  it's showing two certificates when I sign in, which one do i pick: [first option]
  what day are new badges processed: [every wednesday]
  can my badge work in more than one building?: [multiple GSA buildings]
  how long does it take to get a travel card: [about two weeks]
  my travel card hasn't come yet, how do I book a hotel?: [AdTrav]
  how quickly do they look at travel vouchers: [5 business days]
  what time does the travel team go home: ["4:30"]
  how often do i have to chnage my ENT password: [90 days]
  can I reuse an old password on my macbook: [24 passwords]
  what's my ENT username: [FirstnameMiddleinitialLastname]
  I'm quitting. how far ahead do I need to start the paperwork?: [two weeks]
  do I get cash for my unused vacation when I quit: [annual leave will be paid out]
  what happens to my sick days if I leave: [sick leave will not be paid out]
  can I still get at my pay stubs after I've left?: [for 3 years, download copies of your paystubs]
  what if I don't give my laptop back when I leave: [final paycheck being withheld]
  Can I take my last day off?: [must be worked in full]
  do i have to send a goodbye email: [no obligation]
  can former staff post job ads in the alumni channel: [don't share job postings]
  I'm interviewing with a contractor we work with. do I need to tell anybody?: [ethics counselor, recuse, notify the person responsible]
  if I get laid off can i claim unemployment: [unemployment insurance]
  how long do I have to be at my grade before I can go for the next one: [for one year]
  where can I see when my contract runs out: [not to exceed]
  will my term just renew on its own?: [not automatic]
  my term got extended but HR Links still has the old date: [until after your first term concludes, NTE date was not updated, until the extension date, day after your current term ends]
  how long can a detail last: [120 days]
  who pays my salary when I'm on loan to another GSA office: [other office will pay]
  when does the internal hiring commitee meet: [tuesday morning]
  do internal candidates get to see the interview questions beforehand: [copy of the interview questions, questions in advance]
  what should I use to keep track of all my passwords: [password manager]
  is it ok to use the same password for slack and ENT: [unique password]
  got a sketchy email asking me to click a link, what should I do: [do not click any links, cofense]
  oops I clicked on a phishing link: [itservicedesk@gsa.gov]
  my computer is acting weird and i think it has a virus. should i power it off?: [do not turn off]
  will I get in trouble if I report something and it turns out to be nothing: [never get in trouble, totally OK]
  i accidently pushed a secret token to github, who do i tell: [gsa-ir@gsa.gov, itservicedesk@gsa.gov]
  who decides how much a bug bounty pays: [SecOps awards a bounty, SecOps can award]
  how do i get to the chicago office from midway: [orange line]
  how much is parking near the Chicago office: [$18]
  can I wear jeans in the chicago office: [t-shirt and jeans]
  where do I get fingerprinted in Chicago: [room 212]
  is there somewhere to keep my bike at the chicago building: [basement of JCK]
  how long does a top secret clearence take: [6-8 months]
  how do I find out what clearance I have: [clearance status in HRLinks, view/update personal info]
  how many days do I get to fill in the eQIP: [7 days]
  we just had a baby, how long do I have to add her to my insurance: [60 days]
  can i stay in the credit union after I leave: [member for life]
  do we get any money off apple stuff: [apple offers a discount]
  I'm really stressed out, is there a therapist I can talk to for free?: [counselors, six free sessions]
  how many counseling sessions are free: [six free sessions, six sessions]
  my babysitter cancelled, is there any emergency childcare: [back-up care]
  does FSA money roll over: [use all the money, grace period]
  do i have to sign up for the FSA again every year: [re-enroll annually]
  when does my health insurance kick in: [two weeks after your start date]
  where do I sign up for dental: [benefeds]
  my insurer is giving me the runaround, who can I complain to: [FEHB@opm.gov]
  is lunch paid: [lunch breaks are unpaid]
  how many coffee breaks do i get: [two 15-minute breaks]
  when's my first payday: [three weeks after]
  how often do we get paid: [biweekly]
  where do i see my payslip: [employee express]
  why is my paycheck a bit less than my salary divided by 26: ["2087", little less than your annual income]
  does working here count for student loan forgivness: [eligible for PSLF, forgiveness of federal student loans]
  how many years until I qualify for the pension: [5 years]
  can I move my old 401k in: [roll over money]
  how do i change how much goes into my TSP: [edit your contribution, update TSP directly]
  a coworker keeps making fun of my accent, is that against the rules?: [mocking someone's]
  is there a deadline for reporting harrassment: [45-day]
  which airport is nearest the DC office: [reagan]
  what's a taxi from Dulles cost: [$80]
  what floor are we on in DC: [6th floor]
  is there a place to pump breast milk at 1800 F: [1232A]
  do I need to reserve a desk in the DC office: [hot desks, without booking]
  can I get into the DC building on the weekend: [24/7 access]
  I have a couple of guests coming to the DC office, do I need to do anything ahead of time?: [no advance action]
  is there a gym at headquarters in Washington: [gym is located in the basement]
  where can i get a flu shot in DC: [flu shots]
  when is my tock due each week: [friday]
  is time spent travelling to a client billable: [travel to client meetings]
  can I bill for interviewing candidates: [hiring activities]
  can i hold some hours back and bill them next week: [don't save hours]
  I messed up last week's timecard in tock, how do I fix it: [tock change request]
  what's the utilization target for somone with 5 direct reports: [50%]
  what's the difference between tock and hrlinks: [tracks how time is spent]
  tock won't let me put in more than 40 hours: [limit you to 40 hours, adjust the tock setting]
  Tell me about the EAP // what's their number?: [1-800-222-0364]
  How do I change my ENT password? // how often do I need to do that?: [90 days]
  What is a detail? // can it be extended?: [another 120 days]
  Where is the Chicago office? // is there parking?: [garage parking]
  how do I get a locker in Chicago // what about DC?: [tenant support]
  Do I get a work phone? // when will it arrive?: [first few weeks]
  how do I order business cards // how long do they take?: [7-10 business days]
  what is a compressed schedule // can I earn credit hours on it?: [not available with this schedule]
  how do I report a security incident // how soon?: [1 hour, one hour]
  How do I sign up for dental? // how long is lunch?: [30-minute]
  what is an FSA // what can I spend it on?: [out-of-pocket health care, gym memberships, qualified medical costs]
  I need a secret clearance for my project // who starts that?: [your supervisor]
  how often are we paid and where do I find my pay stub?: [biweekly && employee express]
  Which password manager do we use, and how often does my ENT password expire?: [keepassxc && 90 days]
  what's the address of the Chicago office and what's the dress code: [dearborn && t-shirt]
  How long is lunch? Also, when is open season?: [30-minute && november]
  Is annual leave paid out when I resign and do I have to return my laptop?: [annual leave will be paid out && returning all TTS-issued equipment]
  how long can a detail last and who has to agree to extend it: [120 days && permanent supervisor]
  what is the EAP and how many sessions do I get: [free support resource && six]
  where's the gym in DC and how do I get a locker: [basement && tenant support]
  I broke my wrist and need dictation software for a couple of months. Do I have to go through the whole accommodation process?: [less than 6 months]
  Will my manager see my doctor's notes if I ask for an accommodation?: [do not see or review, will not see the medication]
  Is there a form I have to fill out to get an accomodation?: [form is not required, does not have to follow a specific format]
  How long do they have to decide on my accommodation request?: [30 calendar days]
  Can my wife ask for an accommodation for me?: [family member]
  I'm blind and getting a Windows laptop. What screen reader can I get?: [JAWS]
  Do I need to ask for an interpreter again for each weekly meeting?: [submitted and approved once]
  Who makes the call on whether I get my accommodation?: [first line supervisor]
  Is it OK to keep AWS account IDs in a private repo?: [may be kept in a private repository]
  What tool stops me from committing secrets by accident?: [caulking]
  Can I put a spreadsheet with people's SSNs in Google Drive?: [share sensitive files, includes personally identifiable]
  A partner's mail server keeps stripping my attachment. How else can I send the file?: [MAX Drive]
  How should I send someone the password for an encrypted zip?: [separately]
  Will they buy me an office chair for home?: [does not provide desk chairs]
  Where do I get a one-time code to log in?: [otp.gsa.gov, secureauth]
  How do I stop Slack pinging my phone in the evening?: [turn off Slack's phone notifications, do not disturb]
  Whose OK do I need to go work at another agency for a few months?: [business unit director]
  How long does it take to set up a detail with another agency?: [2.5-3 months]
  Which forms are used for an interagency detail?: [7600A]
  How many years until I get tenure?: [three years of continuous service]
  I just finished Peace Corps. How long is my non-competitive eligibility good for?: [up to one year]
  What's the longest someone can stay as a direct hire IT specialist?: [8 years]
  Does vet preference count for direct hire jobs?: [preference does not apply]
  What's Schedule A(u) for?: [disabilities]
  Where do I change my direct deposit?: [employee express]
  OLU won't load in Chrome, what browser should I use?: [safari]
  What hours is the IT help desk open?: [6am-9pm]
  My IT ticket has been sitting there for a week. What can I do?: [escalate]
  Can somebody else book a conference room for me?: [delegates]
  My video keeps freezing on calls, any tips?: [turning off video, video quality]
  How many people can be on a Slack call?: [slack calls 15]
  When does a team offsite need special approval?: [more than six employees]
  Where's the New York office?: [world trade center]
  How late can I stay at the NYC office?: [6am - 7pm]
  Is there a lactation room in New York?: [54th floor]
  When does my NYC transit card get topped up?: [10th of every month]
  when is happy hour in nyc: [first thursday]
  Can I dye my hair blue?: [dye your hair]
  Can someone proofread my blog post?: [writing lab, copy editing]
  Nobody has picked up my writing lab request, what should I do?: [ping the team]
  How many hours of help can I get from the writing lab?: [10 hours]
  How often does the digital counsil meet?: [weekly]
  What happens if a Digital Council vote is tied?: [event of a tie]
  How often do we have to redo our privacy threshold analysis?: [annually]
  What does FITARA stand for?: [acquisition reform act]
  Does a tiny software purchase really need FITARA sign-off?: [every single IT purchase]
  What is the Digital Council? // Do I have to join?: [voluntary]
  How do I request a reasonable accommodation? // Do I need a doctor's note?: [medical document]
  What is Employee Express? // When do I get access?: [after your first paycheck]
  Where's the New York office? // How do I get on the wifi there?: [gsa-wireless]
  What's the IT service desk's email and when are they open?: [itservicedesk@gsa.gov && 6am-9pm]
  Where do I get fingerprinted in New York, and what do people wear there?: [room 200 && casual]
not covered:
  - how long is the sabbatical after 5 years
  - do we get a stipend for home internet
  - will they pay for my standing desk treadmill
  - can I bring my dog to the Chicago office
  - what's the mileage limit on the company car
  - is there a shuttle from the Pentagon to the DC office
  - where is the Seattle office
  - how much is the signing bonus for engineers
  - can I get a Samsung tablet instead of a laptop
  - does dental cover braces for my kids
  - what's the copay for a specialist visit
  - is there a rooftop pool in the chicago building
  - how do I get a Salesforce admin certification voucher
  - who won the hackathon last year
  - what's on the cafeteria menu today
  - how many people were laid off last year
  - do we get free Spotify or Netflix
  - what is the penalty for losing my badge twice
  - when is the holiday party
  - how do I set up my Okta Verify on a smartwatch
  - can I get paid in bitcoin
  - is there a uniform allowance
  - how much does a locker cost per month in DC
  - do we get a gift for our 10 year work anniversary
  - how do i reserve an electric car charger
  - can my teenager shadow me for a day at work
  - what's the max bounty ever paid
  - does the credit union do car loans and what's the rate
  - how do I join the softball team
  - is there a nap room
  - can I buy my old laptop when it gets replaced
  - how do I get a pay advance
  - what's the warranty period on the macbook
  - do they match charity donations
  - will GSA pay for my moving truck if I buy a new house
  - is there a smoking area at the DC office
  - how do i get acess to SAP
  - what's the severence package for contractors
  - can I expense dry cleaning for my interview suit
  - who is the CEO's assistant
  - how do I submit a patent application
  - do we get summer fridays
  - how many monitors does the Boston office have
  - is there a drug test every year
  - What is the EAP? // does it cover acupuncture?
  - Where is the Chicago office? // does it have a sauna?
  - Do I get a work phone? // what colour is it?
  - how do I order business cards // can they be printed in braille?
  - what is form SF-9921 for
  - what does ServiceNow article KB0099871 say
  - Will GSA pay for my guide dog's food?
  - Is there a helipad at the New York office?
  - Does the Writing Lab translate documents into Spanish?
  - How much do Digital Council members get paid extra?
  - What is the fine for violating FITARA?
  - Can I go on a detail to the United Nations in Geneva?
  - Do we get reimbursed for our electricity bill when working from home?
  - What's the passing score for the coding test?
  - Can I get Photoshop on my iPad Pro?
  - Is there a ping pong table in New York?
  - How do I nominate someone for employee of the month?
  - Do we get a day off for moving house?
  - Is there tuition help for my kids' college?
  - What's the retirement party budget?
  - How do I order a name plate for my desk?
  - Can I use a VPN like NordVPN on my personal router?
