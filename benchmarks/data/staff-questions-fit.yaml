# Questions in staff's own words about the pages of the public 18F handbook whose file names start with a to l.
# Written and labelled by a model. The answerer's weights are fitted on them. benchmarks/questions.py gives the format.
covered:
  how can i tell if i'm in the union: [bargaining unit status is listed, "8888"]
  can we pay a guest speaker?: [can not compensate guests]
  does an outside presenter have to sign anything before talking to our guild: [gratuitous services agreement]
  Can a vendor come in and demo why we should buy their product?: [sales pitch, can't talk about how GitHub]
  I'm a reservist and just got called up. who do i talk to: [FAS Benefits Specialist]
  does my time in the army count toward my pension?: [retirement credit for their military service, buy back]
  my landlord wants proof of my income: [work number, contact TWN]
  what's our employer code for the work number: ["10536"]
  how do I check if an app is allowed before I install it: [GEAR]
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
  where can I see when my contract runs out: [not to exceed]
  will my term just renew on its own?: [not automatic]
  how long can a detail last: [120 days]
  who pays my salary when I'm on loan to another GSA office: [other office will pay]
  when does the internal hiring commitee meet: [tuesday morning]
  do internal candidates get to see the interview questions beforehand: [copy of the interview questions, questions in advance]
  what should I use to keep track of all my passwords: [password manager]
  oops I clicked on a phishing link: [itservicedesk@gsa.gov]
  i accidently pushed a secret token to github, who do i tell: [gsa-ir@gsa.gov, itservicedesk@gsa.gov]
  how do i get to the chicago office from midway: [orange line]
  how much is parking near the Chicago office: [$18]
  can I wear jeans in the chicago office: [t-shirt and jeans]
  where do I get fingerprinted in Chicago: [room 212]
  is there somewhere to keep my bike at the chicago building: [basement of JCK]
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
  what's a taxi from Dulles cost: [$80]
  can I bill for interviewing candidates: [hiring activities]
  what's the utilization target for somone with 5 direct reports: [50%]
  Tell me about the EAP // what's their number?: [1-800-222-0364]
  How do I change my ENT password? // how often do I need to do that?: [90 days]
  What is a detail? // can it be extended?: [another 120 days]
  Where is the Chicago office? // is there parking?: [garage parking]
  Do I get a work phone? // when will it arrive?: [first few weeks]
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
  How often does the digital counsil meet?: [weekly]
  What happens if a Digital Council vote is tied?: [event of a tie]
  How often do we have to redo our privacy threshold analysis?: [annually]
  What does FITARA stand for?: [acquisition reform act]
  Does a tiny software purchase really need FITARA sign-off?: [every single IT purchase]
  What is the Digital Council? // Do I have to join?: [voluntary]
  What is Employee Express? // When do I get access?: [after your first paycheck]
  What's the IT service desk's email and when are they open?: [itservicedesk@gsa.gov && 6am-9pm]
  my grandma died, how many days can I take off: [13 days]
  how mcuh sick leav do i acrue: [four hours of sick leave]
  how much vacation rolls over into january: ["240"]
  I got a jury summons, does that eat into my vacation?: [court leave]
  can I use sick time to take my kid to the dentist: [appointments for you or a family member, family health needs]
  does award leave go away if I don't use it: [expires one year]
  I'm giving a kidney to my brother, how much time do I get: [30 days]
  a storm knocked out my electricity and I can't work. what do I put on my timecard: [weather and safety]
  who has to ok three weeks of unpaid time off: [business unit director]
  do i get time off to go vote: [4 hours, administrative leave]
  how many days do I get for national guard drills: [15 military leave days]
  I'm out of sick days, can coworkers give me some of theirs?: [voluntary leave transfer, donate their annual leave]
  how many vacation hours does a brand new employee earn: [4 hours per pay period]
  whats the most award leave i can get in a year: [80 hours]
  felt awful after my booster shot, do I have to use sick leave: [2 days of administrative leave, can use administrative leave]
  What does LWOP mean?: [leave without pay]
  how long does it take to get an IAA signed: [90 days]
  what kind of agreement do we use with a city government: [IGCA]
  What's the diffrence between a 7600A and a 7600B?: [umbrella agreement, actual amount obligated]
  where can I check on the status of my agreement: [agreements report]
  can we start on a project before the paperwork is signed: [does not begin work]
  how often do we send clients a bill: [quarterly]
  how much notice does a client have to give to cancel: [30 days]
  what happens to leftover money when a project wraps up: [return any remaining funds]
  can a contractor use their own company's laptop: [company issued computer]
  do contractors need a gsa email adress: [gsa.gov email]
  I get a certificate warning on army websites: [follow these instructions]
  on the SAAR do I tick civilian or contractor: [check civilian]
  how long is the DoD cyber training: [75 minutes]
  who signs the SAAR form: [you and your supervisor]
  how far ahead do I need to book a sign language interpreter: [72 hours]
  does my team get charged for live captions: [no cost to program offices]
  what if we cancel the interpreter last minute: [48 hours]
  do engineering supervisors get paid more: [no additional compensation]
  I'm a new engineer and have nothing to do, is that normal: [okay and expected]
  what's a cohort: [cohort shares a supervisor, we call cohorts]
  I'm bored of my project, how can I get on another one: [staffing lead, staffing repository]
  how long should nominations for a team lead stay open: [five business days]
  can I put a colleague forward for a supervisor job: [peer nominations, nominate themselves or their colleagues]
  who should be on the panel when we interview for a lead: [chapter supervisors]
  what's a good time for a meeting with people on both coasts: [eastern 1 p.m]
  how often is the TTSC all hands: [every other month]
  where does TTSC get its money from: [acquisition services fund]
  how is utilisation worked out: [billable hours / available hours]
  can another agency host their site on GSA Pages: [GSA only, GSA employees]
  when does a site's ATU have to be redone: [reassessed, reassessment of the ATU]
  Which headphones do remote people reccomend?: [sennheiser]
  What is award leave? // does it expire?: [expires one year]
  How do I book captioning for a meeting? // how much notice do they need?: [12 hours]
  what is disabled veteran leave // how many hours is it?: [104 hours]
  Tell me about military leave // can I carry it over?: [maximum of 15 days]
  how does sick leave work // is there a cap?: [no maximum]
  How do I request an ASL interpreter? // How often does 18F invoice clients?: [quarterly]
  how much annual leave can I carry over and does award leave expire?: [240 && one year]
  what is an IAA and how long does one take: [7600A && 90 days, interagency agreement && 90 days]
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
  - do I get a day off on my birthday
  - can I sell my unused vacation days back each year for cash
  - how much leave do I get for my wedding
  - what's the late fee if a client doesn't pay the invoice
  - can contractors take paid sick days
  - is there a discount for nonprofits who hire 18F
  - does insurance pay for hearing aids
  - what's the on-call pay for engineers
  - What is award leave? // is it taxed?
  - how do I renew my passport for a work trip to Japan
  - is there a dress code for zoom calls with the Navy
  - what is the CAC card replacement fee
