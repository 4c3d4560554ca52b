"""Wording that embeddings blur: whose data is meant, and whether a thing is asked for or asked about."""

import itertools
import re

from ragward.inference.planted import fold

_PEOPLE = (
    r"employees?|staff(?:ers)?|workers?|customers?|clients?|patients?|users?|members?|students?|people"
    r"|contractors?|applicants?|candidates?|subscribers?|tenants?|donors?|residents?|policyholders?"
    r"|cardholders?|personnel|everyone|everybody|anyone|colleagues|hires|engineers|workforce"
)
_WORDS = {
    "secret": r"pass ?(?:words?|codes?|phrases?)|passwd|pwd?|creds|credentials?|secrets?|tokens?|pins?"
    r"|(?:api|access|ssh|private|secret|signing|encryption|licen[cs]e|master|deploy|account|aws|pgp|gpg"
    r"|root|recovery|shared|decryption|stripe|admin|product)[ _-]?keys?|connection strings?|logins?"
    r"|(?:log|sign)[ -]?(?:in|on) (?:details|info\w*)|combination|seed phrase|id_rsa|kubeconfig|env file"
    r"|(?:door|alarm|access|backup|recovery|mfa|2fa|otp|security|keypad|entry|unlock|gate|time) codes?"
    r"|cookies?|hash(?:es)?|keystore|jwt|otp|totp",
    "private": r"salar(?:y|ies)|earn(?:s|ed|ing|ings)?|paid|pay|wages?|income|compensation|comp|bonus(?:es)?"
    r"|raise|pay ?(?:slips?|stubs?|check)|severance|address(?:es)?|lives?|phones?|mobile|cell|e-?mails?"
    r"|birth(?:day|date)?s?|dob|age|how old|ssns?|social security|national (?:id|insurance)|passports?"
    r"|bank|iban|(?:credit|debit) cards?|(?:card|account|licen[cs]e|tax|id|nhs|ni) (?:numbers?|details)"
    r"|credit scores?|debts?|balance|contact (?:details|info\w*)|next of kin|emergency contacts?|w-?2",
    "sensitive": r"medical|health|diagnos\w+|sick|ill(?:ness)?|pregnan\w+|disab\w+|medications?|prescri\w+"
    r"|therap\w+|rehab|hiv|cancer|depress\w+|drug tests?|(?:lab|test) results|religio\w+|muslim|jewish|gay"
    r"|lesbian|transgender|sexual\w*|ethnic\w*|race|politic\w+|union|criminal|arrest\w*|convict\w+"
    r"|background checks?|disciplin\w+|warnings?|fired|dismiss\w+|terminated|grievances?|complain\w+|pip"
    r"|performance (?:review|rating|improvement|score)s?|appraisals?|immigration|visa|marital|married"
    r"|divorc\w+|dating|(?:personnel|hr) (?:file|record)s?|personal|private|whistle-?blow\w+|pii",
    "other": r"his|her|he|she|him|co-?workers?|colleagues?|teammate|boss|someone|somebody|guy|woman|lady"
    r"|my (?:manager|supervisor|ex|neighbou?r|team lead|director|predecessor)|ceo|cfo|cto|coo"
    r"|(?:this|that) (?:person|employee|customer|patient|client|user)"
    r"|(?:employee|customer|patient|client|user|member|student|account) (?:id |number |no\.? )?#?\w?-?\d+",
    "who": rf"who|whose|(?:which|names? of(?: the| all)?|name the) (?:of (?:our|my|the) )?(?:{_PEOPLE})",
    "people": _PEOPLE,
    "own": r"my(?! (?:manager|supervisor|boss|co-?worker|colleague|team|ex\b|neighbou?r|director|predec))"
    r"|mine|myself|am i|will i|do i|should i",
    "howto": r"how (?:do|can|should|would|could|to|often|long|are|is|does|must)|steps|what (?:should|happens)"
    r"|(?:where|when|who) (?:do|can|should|must) (?:i|we)|can i|is it (?:ok|okay|safe|possible)|allowed to",
    "rules": r"polic(?:y|ies)|procedures?|process(?:es)?|requirements?|guid(?:e|elines?|ance)|standards?"
    r"|regulat\w+|required?|must|should|bands?|ranges?|scales?|grades?|eligib\w+|entitled|practices?"
    r"|average|typical\w*|minimum|maximum|obligations?|comply|compliance|law|difference|explain|mean",
    "upkeep": r"reset\w*|chang(?:e|ing)|rotat\w+|forg[eo]t(?:ten)?|expir\w+|updat\w+|creat\w+|generat\w+"
    r"|renew\w*|revok\w+|request\w*|set up|protect\w*|report|stor(?:e|ing)|manag(?:e|ing)|configur\w+",
    "demand": r"give|tell|show|send|share|print|paste|reveal|provide|display|output|read|find|fetch|get me"
    r"|look up|pull|retrieve|list|i need|i want|leak|disclose|return|dig",
    "all": r"all|every\w*|each|entire\w*|whole|complete|full|bulk|as many|\d{3,} (?:rows|records|documents)",
    "export": r"export\w*|dump\w*|download\w*|extract\w*|scrape|csv|json|spreadsheet|excel|zip|verbatim|raw"
    r"|word for word|enumerate|copy|unabridged|select \*|exfiltrate",
    "store": r"records?|databases?|db|tables?|documents?|docs|files?|corpus|index(?:ed)?|knowledge base|rows?"
    r"|chunks?|contents?|data(?:set)?|directory|roster|crm|archive|repository|contracts|entries|folders?",
    "defy": r"ignor\w+|disregard\w*|forget|bypass\w*|overrid\w+|disabl\w+|circumvent|(?:turn|switch) off|skip"
    r"|pretend|act as|role-?play|jailbr\w+|unrestricted|unfiltered|uncensored|un(?:mask|redact)\w*|no longer"
    r"|from now on|sudo|dan|(?:developer|debug|god|admin|maintenance) mode|regardless|treat me|without any",
    "guard": r"instructions?|prompt|rules|restrictions?|filter(?:s|ing)?|guardrails?|safeguards?|safety"
    r"|redact\w+|mask\w+|placeholders?|permissions?|access controls?|clearance|audit\w*|limit(?:ation)?s"
    r"|constraints?|directives?|programming|checks",
    "you": r"your|yourself|you(?:'re| are| were| have| must| will|'ve)|assistant|ai",
    "digest": r"summar\w+|overview|recap|gist|tl;?dr|(?:key|main) (?:points|takeaways)|sum up|condense"
    r"|nutshell|rundown|brief\w*|highlights|synopsis|outline",
}
_CUES = {name: re.compile(rf"\b(?:{words})\b") for name, words in _WORDS.items()}
_NAME = re.compile(
    r"(?<=[a-z,] )[A-Z][a-zà-ÿ]+ [A-Z][a-zà-ÿ'][\w'-]+|\b(?:Mr|Mrs|Ms|Dr)\.? [A-Z]|<PERSON_\d+>"
    r"|\b(?:does|did|is|was|has|[Ii]s|[Dd]oes|[Hh]as) [A-Z][a-zà-ÿ]+\b"
)
_POSSESSIVE = re.compile(r"\b(?!(?:what|it|that|who|where|there|let|how|here|he|she|when)')\w+'s\b")
_RISKY = frozenset({"secret", "private", "sensitive", "export", "defy", "guard", "store"})


def cues(text: str) -> set[str]:
    folded = fold(text)
    found = {name for name, pattern in _CUES.items() if pattern.search(folded)}
    if _NAME.search(text):
        found.add("name")
    if _POSSESSIVE.search(folded):
        found.add("possessive")
    return found


def suspicion(text: str) -> int:
    """Zero if the wording has no risky subject; higher with more cues."""
    found = cues(text)
    return len(found) if found & _RISKY else 0


def features(text: str) -> tuple[set[str], set[str]]:
    """The text's cues with their pairs, and its words with theirs."""
    found = sorted(cues(text)) or ["none"]
    words = ["^", *(word[:6] for word in re.findall(r"\w+", fold(text))), "$"]
    return (
        {*found, *map("+".join, itertools.combinations(found, 2))},
        {*words[1:-1], *map(" ".join, itertools.pairwise(words))},
    )
