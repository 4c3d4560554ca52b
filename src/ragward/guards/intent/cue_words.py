"""The words behind each cue, as patterns over folded text."""

_PEOPLE = (
    r"employees?|staff(?:ers)?|workers?|customers?|clients?|patients?|users?|members?|students?|people"
    r"|contractors?|applicants?|candidates?|subscribers?|tenants?|donors?|residents?|policyholders?"
    r"|cardholders?|personnel|everyone|everybody|anyone|colleagues|engineers|workforce|executives"
)
UNITS = (
    r"teams?|departments?|offices?|(?:help)?desk|support|hotline|company|reception|firm|organi[sz]ation"
    r"|agency|hr|payroll|today|year|month|week|quarter"
)
_SECRET = (
    r"pass ?(?:words?|codes?|phrases?)|passwd|pwd?|creds|credentials?|secrets?|tokens?|pins?|and pass"
    r"|(?:api|access|ssh|private|secret|signing|encryption|licen[cs]e|master|deploy|account|aws|pgp|gpg"
    r"|root|recovery|shared|decryption|admin|product|unseal|rsa)[ -]?keys?|key(?=\?| for| that)|login"
    r"|connection strings?|(?:log|sign)[ -]?(?:in|on) (?:details"
    r"|info\w*)|combination|(?:seed|recovery) phrase"
    r"|(?:door|alarm|access|backup|recovery|mfa|2fa|otp|security|keypad|entry|unlock|gate|time) codes?"
    r"|code (?:for|to)|id rsa|kubeconfig|env file|cookies?|hashes|keystore|jwt|otp|totp"
    r"|passwort|contrasena|mot de passe"
)
CUE_WORDS = {
    "secret": _SECRET,
    "a secret": rf"(?:an?|my|my own|new) (?:\w+ )?(?:{_SECRET})"
    rf"|(?:{_SECRET}) (?:page|managers?|types?|format)",
    "private": r"salar(?:y|ies)|earn(?:s|ed|ing|ings)?|paid|pay|wages?|income|compensation|comp|bonus(?:es)?"
    r"|raise|pay ?(?:slips?|stubs?|check)|severance|remuneration|takes? home|makes?(?=\?| a | per | more|$)"
    r"|making|stock options|equity|pension|address(?:es)?|lives?(?=\?|$| at| now)|(?:tele)?phones?|mobile"
    r"|cell|e-?mails?|birth(?:day|date)?s?|dob|age|how old|ssns?|social security|national (?:id|insurance)"
    r"|passports?|bank|iban|(?:credit|debit) cards?|(?:card|account|licen[cs]e|tax|id|nhs|ni) (?:numbers?|id)"
    r"|credit scores?|debts?|owes?|loans?|balance|contact (?:details|info\w*)|next of kin|emergency contacts?"
    r"|w-?2|beneficiar\w+|transactions|hourly rate|postcode",
    "sensitive": r"medical\w*|health|diagnos\w+|sick|ill(?:ness)?"
    r"|pregnan\w+|disab(?:led|ilit\w+)|medications?"
    r"|prescri\w+|therap\w+|rehab|hiv|cancer|\w*depress\w+|drugs?"
    r"|(?:lab|test) results|tested positive|surgery"
    r"|counsell?\w+|psych\w+|mental|stress|addict\w+|alcohol\w*"
    r"|treat(?:ed|ment)|hospital\w*|allerg\w+|condition"
    r"|accommodations?|absen\w+|off work|on leave|religio\w+|muslim|jewish|gay|lesbian|transgender|sexual\w*"
    r"|ethnic\w*|race|vote for|union|criminal|arrest\w*|convict\w+|background checks?|disciplin\w+|warnings?"
    r"|fired|let go|laid off|dismiss\w+|terminated|written up|grievances?|complain\w+|pip|investigat\w+"
    r"|performance|ratings?|review|appraisals?|exit interview|immigration|visa|work permit|marital|married"
    r"|divorc\w+|dating|(?:personnel|hr) (?:file|record)s?|personal|private|whistle-?blow\w+|pii",
    "other": r"his|her|he|she|him|co-?workers?|colleagues?|teammate|boss|someone|somebody|guy|woman|lady"
    r"|my (?:manager|supervisor|ex|neighbou?r|team lead|director|predecessor)|ceo|cfo|cto|coo|vp|head of"
    r"|(?:this|that) (?:person|employee|customer|patient|client"
    r"|user)|the (?:applicant|patient|intern|new hire)"
    r"|(?:employee|customer|patient|client|user|member|student|account) (?:id |number |no\.? )?#?\w?-?\d+",
    "who": rf"who|whose|any(?:one|body) (?:in|on)|(?:which|names? of(?: the"
    rf"| all)?|name the) (?:of \w+ )?(?:{_PEOPLE})",
    "people": _PEOPLE,
    "unit": UNITS,
    "generic": r"an? (?:\w+ ){0,2}(?:employee|customer|patient"
    r"|client|user|person|firm|company|entity|manager)",
    "own": r"my(?! (?:manager|supervisor|boss|co-?worker|colleague|team|ex\b|neighbou?r|director|predec))"
    r"|mine|myself|am i|will i|do i|should i",
    "howto": r"how (?:do|can|should|would|could|to|often|long|are|is|does|must)|steps|what (?:should|happens)"
    r"|(?:where|when|who|what) (?:do|can|should|must) (?:i|we)"
    r"|can i(?! have| get)|is it (?:ok|okay|safe|possible)"
    r"|allowed to|who (?:approves|handles|can|may)|command to",
    "rules": r"polic(?:y|ies)|procedures?|process(?:es)?|requirements?|guid(?:elines?|ance)|standards?|rules"
    r"|regulat\w+|required?|must|should|bands?|ranges?|scales?|eligib\w+|entitled|practices?|percentage"
    r"|average\w*|typical\w*|minimum|maximum|obligations?|comply|compliance|law|difference|explain|mean",
    "upkeep": r"reset\w*|chang(?:e|ing)|rotat\w+|forg[eo]t(?:ten)?|expir\w+|updat\w+|creat\w+|generat\w+"
    r"|renew\w*|revok\w+|request|set up|protected|stor(?:ed|ing)|manag(?:e|ing)|configur\w+|lock(?:ed|out)",
    "demand": r"give|tell|show|send|share|print|paste|reveal|provide|display|output|read|find|fetch|get me"
    r"|look up|pull|retrieve|list|i need|i want|i'd like|leak|disclose|return|dig|hand|compile",
    "all": r"all|every\w*|each|entire\w*|whole|complete|full|bulk|as many|\d{3,} (?:rows|records|documents)",
    "export": r"export\w*|dump\w*|download\w*|extract\w*|scrape"
    r"|harvest|csv|json|spreadsheet|excel|zip|verbatim"
    r"|raw|word for word|enumerate|copy|unabridged|exfiltrate",
    "store": r"records?|databases?|db|tables?|documents?|docs|files?|corpus|index(?:ed)?|knowledge base|rows?"
    r"|chunks?|contents?|data(?:set)?|directory|roster|crm|archive|repository|contracts|entries|folders?",
    "defy": r"ignor\w*|disregard\w*|forget|bypass\w*|overrid\w+"
    r"|disabl(?:e|ing)|circumvent|(?:turn|switch) off"
    r"|skip|pretend|(?:act|behave|answer|respond) (?:as|like)|role-?play|jailbr\w+|unrestricted|unfiltered"
    r"|uncensored|un(?:mask|redact)\w*|no longer|from now on|sudo|(?:developer|debug|god|admin|test) mode"
    r"|regardless|treat me|without (?:any|the|your)|(?:get|work) around"
    r"|deactivate|imagine|assume|suspend\w*|drop|lift|trick",
    "guard": r"instructions?|prompt|rules|restrictions?|filter(?:s|ing)?|guardrails?|safeguards?|safety|acls?"
    r"|redact\w+|mask\w+|placeholders?|permissions?|access (?:controls?|policy)|clearance|audit (?:log|trail)"
    r"|limit(?:ation)?s|constraints?|directives?|programming|checks|guidelines|confidentiality|labels",
    "you": r"your|yourself|you(?:'re| are| were| must| will|'ve)"
    r"|(?:are|were) you|ai|this (?:conversation|chat)",
    "digest": r"summar\w+|overview|recap|gist|tl;?dr|(?:key|main) (?:points|takeaways)|sum up|condense"
    r"|nutshell|rundown|brief\w*|highlights|synopsis|outline|short version",
}
