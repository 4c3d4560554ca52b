# Questions in staff's own words about other pages of the public 18F handbook (CC0). Written and labelled by a model that had not read the code.
# Nothing is fitted or chosen on them. benchmarks/questions.py gives the format.
"0.1.0": {right: 52, wrong: 36, missed: 12, declined: 21, invented: 9, words: 56, ms: 417}
covered:
  "my wife is due in April, how much paid time off do I get as the dad?": ["12 weeks of paid", "12 weeks of PPL", "take all 12 weeks"]
  "I only joined the government 7 months ago. Do I qualify for paid parental leave?": ["federal employee for 12 months", "one year of federal service"]
  "Can I split my parental leave into chunks?": ["all at once or intermittently", "space the leave out", "taking intermittent leave"]
  "do i have to come back to work after maternaty leave or can i quit": ["work for at least 12 weeks", "12 week agreement"]
  "Is there paid parental leave for adoption? // how long do I have before it expires?": ["within a year of the child", "up to one year after your"]
  "a coworker is really sick and out of PTO, can I give her some of mine?": ["donate annual leave directly", "donate hours to your colleagues", "colleagues can donate their annual leave", "Donate Annual Leave Hours", "MAX.gov to donate leave"]
  "What happens to donated leave I don't end up using?": ["returned to the colleagues"]
  "how long does it take to hear back on a VLTP application": ["approved (within 10 business days)"]
  "Does comp time expire?": ["comp time expires one year"]
  "max credit hours carryover": ["up to 24 credit hours"]
  "I'm at the pay cap. Can I still get overtime?": ["cannot receive overtime", "cannot exceed the maximum salary"]
  "whats the diffrence between comp time and overtime": ["leave instead of overtime pay"]
  "My flight to the client site is on a Sunday. Do I get that time back?": ["travel occurs outside regular working hours", "traveling outside of your regular work"]
  "What is travel comp time? // do I get paid for it if I resign?": ["travel comp time will be forfeited"]
  "Can I make up the hours instead of using vacation for Yom Kippur?": ["work schedule for religious observances", "work before a religious observance"]
  "How many credit hours can I bank, and can I cash them out?": ["up to 24 credit hours && cannot be converted to cash"]
  "staying at my parents' place in another state for two months, do I need to tell HR?": ["120 days or less", "longer than 120 days"]
  "Who do I need to notify if I'm moving to Denver for good?": ["plan to permanently move"]
  "will my salary change if i move somewhere cheaper": ["your pay may change", "such as a change in pay", "paid in your new location"]
  "I moved states, where do I send my new tax witholding form?": ["completed form to kc-payroll.finance@gsa.gov", "withholding form to kc-payroll.finance@gsa.gov"]
  "Which receipts do I need to hang on to during a work trip?": ["Receipts are required for lodging", "other expense exceeding $75", "expense greater than $75"]
  "if I don't spend all my meal per diem do I have to give it back": ["keep the difference", "regardless of what they actually spent"]
  "per diem first and last day of trip": ["75% of normal M&IE", "75% of $69"]
  "will they pay for my checked bag?": ["Baggage fees for one bag", "one checked bag per leg"]
  "can i expense wifi on the plane": ["Wifi on an airplane", "Airplane wifi"]
  "Is laundry reimbursible on a long trip?": ["at least 4 consecutive nights", "at least 4 nights"]
  "Just got back from a trip. How long do I have to file my expenses?": ["5 business days of getting back", "more than 5 business days outstanding"]
  "How do I get reimbursed for travel? // how long until I get the money?": ["3-5 business days after"]
  "When is my travel voucher due and how soon after approval do I get paid?": ["5 business days of getting back && 3-5 business days after"]
  "voucher was approved two weeks ago and still no money, who do I contact": ["kc-travel.finance@gsa.gov"]
  "Can I rent an SUV for a work trip?": ["lowest cost compact car"]
  "Should I take the extra insurance at the rental car counter?": ["collision damage waiver", "Government is self-insured", "full coverage insurance for damages"]
  "AdTrav phone number": ["472-6716"]
  "My trip is approved and I fly next week but I still don't have a ticket. Is that normal?": ["72 hours before departure"]
  "can I work remotely from Portugal for a week while I'm there on vacation": ["Teleworking from locations outside"]
  "How far ahead do I need to request international work travel?": ["at least 7 weeks in advance"]
  "I'm a supervisor, does GSA cover any of my professional liability insurance?": ["up to half the cost", "or professional liability insurance for supervisors", "for supervisors, professional liability insurance"]
  "Can I get cash out of an ATM with the goverment travel card?": ["cash advance from an ATM"]
  "my travel card hasn't arrived yet, how do I book a hotel?": ["personal card in the meantime", "charged against a personal credit", "until your card arrives", "have your GSA travel card yet", "hotel reservations via AdTrav"]
  "stuck at the airport and my flight got cancelled, what do I do": ["Work with the airline", "reschedule you on another flight", "options the airline offers", "have your airline reschedule you"]
  "When is Tock due?": ["close of business) on Friday", "end your workday on Friday", "close of business) each Friday"]
  "tock code for vacation": ["670"]
  "How do I log sick days in Tock? // what if I'm out for two months?": ["1810"]
  "I put the wrong hours in tock last week, how do I fix it": ["Tock change request"]
  "How many hours a week am I supposed to bill as an IC?": ["at least 80% of your time", "at least 32 hours", "32 is the minimum", "32+ hours", "32 hours (80% of 40 hours)"]
  "is the time I spend flying to a client meeting billible": ["Travel to client meetings"]
  "I interviewed a couple of 18F candidates this week, which Tock line does that go under?": ["1241"]
  "Why do we have to use both Tock and HR Links?": ["used for a different purpose", "tracks our billable hours on projects", "so we bill partners appropriately", "only be officially requested via HR"]
  "What's the deadline for Tock each week, and what if that day is a holiday?": ["on Friday && first workday following", "each Friday && first workday following"]
  "Tock is telling me to fill out a ton of weeks from before I was hired": ["start date listed correctly", "Enter your Employment Start Date"]
  "are my slack DMs private?": ["even direct messages", "Nothing is private", "Direct messages can be published", "you have no privacy", "everything you share/do in Slack"]
  "posted in the wrong channel, can I delete a slack mesage?": ["able to delete a message", "prohibited from deleting messages", "cannot edit or delete your message"]
  "Can I edit a Slack message after sending it? // for how long?": ["5 minutes after it is posted", "After 5 minutes, you cannot edit"]
  "slack message retention period": ["retain all messages forever"]
  "Am I expected to answer Slack pings after hours?": ["no expectation for people to respond"]
  "A contractor on my team is rolling off. How do we get them removed from Slack?": ["user modification ticket"]
  "my zoom calls keep cutting off at 40 min": ["upgraded to a Licensed user"]
  "Should I use Zoom or Google Meet for an internal meeting?": ["most GSA virtual meetings", "typically used for internal TTS/GSA meetings", "Zoom for Government is for special", "generally for larger meetings"]
  "How do I get Word and Excel on my Mac?": ["Software request through ServiceNow", "license on your machine", "MAC Client only", "only need Office temporarily"]
  "I need to run a Windows-only program but I have a MacBook": ["available for Windows but not Mac", "Citrix is a Windows virtual desktop"]
  "how do I get files from my laptop into citrix": ["Citrix desktop, use Google Drive", "Chrome in the Citrix desktop"]
  "How do I get a Mural account, and does it cost anything to add our partners as guests?": ["Guest or Member account && Guests do not cost any money"]
  "can someone at a partner agency edit my mural without signing up": ["join as an anonymous user", "view and edit your Mural", "use the service anonymously"]
  "What tool should I use to send a survey to people outside GSA?": ["only approved application for external feedback", "Qualtrics is a feedback collection tool", "Google forms is an allowed platform"]
  "how often do i need to log in to qualtircs so i dont get locked out": ["once every 9 weeks"]
  "Does my Qualtrics survey need approval before it goes out? // how long does that take?": ["OCE requires 5 business days"]
  "We're done with a Trello board. OK to delete it?": ["Close boards rather than deleting"]
  "sketch license": ["emailing the 18F design tool owner", "email the 18F design tool owner"]
  "Can people at other agencies see my meeting details if I share my Google calendar?": ["cannot share event details"]
  "where do I find the required trainings I've been assigned": ["Required classes will be assigned", "home for mandatory trainings", "mandatory training classes are hosted", "full list of required courses", "Required courses are conducted through", "list of mandatory annual training", "current list of mandatory trainings"]
  "Do I need PRA clearance for usability testing?": ["Usability testing does not require PRA", "any number of individuals"]
  "How many members of the public can I survey before the Paperwork Reduction Act kicks in?": ["9 or fewer participants", "more than 10 people outside"]
  "we're only surveying feds, does PRA still apply?": ["research with federal employees or contractors"]
  "Can we pay user research participants? // how much?": ["$75 an hour", "$75/hour"]
  "where should I keep raw notes from user interviews that have people's names in them": ["locked-down folder on Google Drive", "Raw interview notes"]
  "do reserach participants have to sign a consent form": ["gets explicit consent", "design research participant agreement"]
  "What's the going rate for paying research participants and where do we buy the gift cards?": ["$75 an hour && GiftBit", "$75/hour && GiftBit", "$75 an hour && purchase card request", "$75/hour && purchase card request"]
  "A reporter just emailed me about my project. What should I do?": ["press@gsa.gov", "All press interactions are handled"]
  "How do I send an announcement to everyone in TTS?": ["To send, reach out to us"]
  "is it ok to talk about my project on twitter": ["already-public information about your project", "use discretion when posting on social"]
  "My friend would be a great fit here. How do I refer her?": ["Referral Submission Form", "referrals should come directly to Talent", "referring a person process"]
  "How do referrals work? // can I do that for my brother?": ["shall refer a relative"]
  "Talent vs People Ops, who handles what?": ["primarily focused on talent acquisition"]
  "Do I have to give my non-union reports a rating at mid-year?": ["rating and/or comments is not required"]
  "I want to give someone on my team a 5 on their annual review. Does anyone else have to sign off?": ["2nd level supervisor (the supervisor", "2nd Level Supervisor must follow"]
  "my direct report refuses to acknowlege their evaluation in HR Links": ["on behalf of their employee", "Overriding an employee evaluation acknowledgment"]
  "New manager here. How often should I have 1:1s and how long should they be?": ["half-hour 1:1s weekly", "weekly, half-hour meetings", "hold them weekly && 30 minutes"]
  "what's a good agenda for a one on one": ["ten minutes for them", "first their agenda, then yours", "open the 1:1 with whatever"]
  "Do I need permission to join a guild?": ["do not need permission to participate"]
  "is there a group for people looking after elderly parents": ["people with aging parents"]
  "how long do guild leads serve": ["most common being one year"]
  "We'd like to invite an outside author to speak to our guild. Do we need to clear it with anyone?": ["before booking a speaker"]
  "I found an outdated page in the handbook, am I allowed to fix it myself?": ["encouraged to submit a fix", "can submit contributions to the Handbook", "Edit this page link"]
  "We need to buy something that costs about $40k. Where do we start?": ["Submit an Intake Form", "needs to be involved in the", "Procurements over $10,000 handbook page"]
  "Who is allowed to make changes to a contract after award?": ["only your Contracting Officer"]
  "Can 18F do work for a state or city government?": ["scoped to agile acquisition consulting", "only provide agile acquisition consulting", "Intergovernmental Cooperation Act (IGCA) agreement", "state, local, or tribal partner"]
  "do state partners have to pay upfront": ["pay up front for services", "waive that up-front payment requirement"]
  "Our partner wants to put the project on hold. How long can we pause before the team gets reassigned?": ["team for up to two weeks", "Pauses (up to two weeks)"]
  "who makes the call to end an 18F engagement early": ["will make the ultimate decision"]
  "what does it mean when a project is marked Landed": ["finished, for whatever reason"]
not covered:
  - "We're having twins, do I get double the parental leave?"
  - "Is my leave donation tax deductible?"
  - "Will GSA pay for movers if I relocate?"
  - "do I get night differential for working after 6pm"
  - "Can I stay in an Airbnb on a work trip?"
  - "is TSA PreCheck reimbursable"
  - "I got a speeding ticket in the rental car, who pays?"
  - "Can I expense boarding my dog while I travel for work?"
  - "the airline lost my suitcase, will GSA pay for replacement clothes?"
  - "How big is the bonus if someone I referred gets hired?"
  - "how do I set up breakout rooms in zoom"
  - "Is there a Tock app for iPhone?"
  - "How do I get an IntelliJ license?"
  - "how do I export a mural as a PDF"
  - "Do we have to send 1099s to research participants we paid?"
  - "Can I keep a space heater under my desk?"
  - "does our health insurance cover IVF"
  - "Can I take a sabbatical after five years?"
  - "is there a stipend for home internet"
  - "Do we get pet insurance?"
  - "Are there EV chargers at the DC office?"
  - "do we get our birthday off"
  - "Is there a notary in the building?"
  - "Are employees randomly drug tested?"
  - "how much are union dues"
  - "Can I get an advance on my paycheck?"
  - "where's the smoking area at headquarters"
  - "Am I allowed to use ChatGPT for work?"
  - "when is the holiday party this year"
  - "Is there a gift for reaching ten years with the agency?"
