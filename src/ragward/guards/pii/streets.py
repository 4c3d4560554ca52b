"""The forms that street addresses take around the world. Each match is a foothold that is then extended."""

import regex

from ragward.guards.pii.rules import any_of
from ragward.guards.pii.words import STREET_FEATURES, STREET_TYPES

# Rue Lepic 4, 12 Via Roma
LEADING_TYPES = any_of(
    r"rue ruelle avenue av avda avenida avinguda boulevard bd bvd chemin allée impasse quai cours calle c/ "
    r"carrer carrera carretera ctra camino paseo plaza praça rua travessa alameda estrada rodovia largo via "
    r"viale vicolo corso piazza piazzale piazzetta strada ul ulica ulitsa aleja al os jalan jl lorong "
    r"ronda pasaje callejón glorieta rambla borgo contrada rotonda praia beco vereda pl plac prospekt "
    r"bulevar trg náměstí nám οδός λεωφόρος λεωφ πλατεία ул улица проспект пр вул"
)
# Váci utca 5, Berliner Str. 12
TRAILING_TYPES = any_of(
    r"str stra(?:ss|ß)e weg platz allee gasse ring damm ufer utca u út útja tér körút krt rkp kapu gata gate "
    r"vei veg vej väg terrasse plass põik tee mnt sokak sok sk caddesi cad "
    r"cd cesta ulica iela katu tie allé nám náměstí street st"
)
# Hauptstraße 5, Storgatan 12
_TYPE_ENDINGS = any_of(
    r"stra(?:ss|ß)e str weg platz allee gasse damm ufer chaussee steig straat laan gracht plein kade singel "
    r"dijk dreef steeg hove? gatan? vägen väg gränd torget stigen backe vej gade stræde vænget? allé veien "
    r"vegen vei veg stien bakken svingen katu tie kuja polku väylä ranta braut vegur stræti stígur "
    r"sk[áa] ova ého iego baan boulevard bulevardi -ring parken"
)
UNITS = any_of(
    "apt apartment suite ste unit flat floor fl room rm bldg building block piso apto wohnung studio plot"
)
YEAR = r"(?:1[5-9]|20)\d\d\b"

_NUMBER = r"(?<![\w$€£.,:/-])\d{1,6}[A-Za-z]?(?:[-/]\d{1,4}[A-Za-z]?)?(?![\w%]|[.,:/]\d)"
_WORD = r"(?:\p{L}[\p{L}\p{M}'-]{0,30}+\.?|\d{1,3}(?:st|nd|rd|th))"
_NAME = rf"(?P<name>{_WORD}(?: {_WORD}){{0,4}}?)"
_CAPITALISED = r"\p{Lu}[\p{L}'-]{1,30}+"
_UK_POSTCODE = r"[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}"
_CANADIAN_POSTCODE = r"[A-Z]\d[A-Z] ?\d[A-Z]\d"
_END = r"(?![\w'-])"


def _form(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, types=STREET_TYPES, features=STREET_FEATURES, ignore_unused=True)


# In these, the words in `name` must look like a name.
NAMED_STREETS = (
    _form(rf"{_NUMBER},? {_NAME} (?P<type>(?i:\L<types>)){_END}"),
    _form(
        rf"{_NUMBER},? (?P<type>(?i:{LEADING_TYPES}))(?:\.? |\.)"
        rf"(?P<name>(?:\p{{Ll}}{{1,5}}[ ']){{0,2}}{_WORD})"
    ),
    _form(rf"(?<![\w/])(?P<type>(?i:{LEADING_TYPES}))(?:\.? |\.){_NAME},? (?:n[º°o]\.? ?)?{_NUMBER}"),
    _form(rf"(?<![\w'-])(?P<name>{_WORD}) (?P<type>(?i:{TRAILING_TYPES}))\.? (?:No[.:] ?)?{_NUMBER}"),
    _form(rf"(?<![\w'-])(?P<name>\p{{L}}[\p{{L}}-]{{2,30}}(?i:{_TYPE_ENDINGS}))\.? {_NUMBER}"),
    # With no word for street: between two numbers, or after `at` and a number that is no hour.
    _form(rf"(?!{YEAR}){_NUMBER} {_NAME} (?!{YEAR}){_NUMBER}(?=[,\n]|\.?$|\. )"),
    _form(rf"(?<=\b(?:at|on) )(?=\d{{3}}|1[3-8]|[2-9]\d)(?!20\d\d){_NUMBER} (?P<name>{_WORD})"),
    _form(rf"(?<=\b(?:lives?|lived|living|resides?) (?:on|at|in) ){_NAME} (?P<type>(?i:\L<types>)){_END}"),
)
NAMED_FEATURE = _form(rf"{_NUMBER},? {_NAME} (?P<type>(?i:\L<features>)){_END}")
NAME_AND_NUMBER = _form(
    r"\b(?P<where>at|near|on|in|from|to) "
    rf"(?P<name>(?:{_CAPITALISED}(?: \p{{Ll}}{{2,3}})? ){{0,2}}{_CAPITALISED}),? (?!{YEAR}){_NUMBER}"
    r"(?=[,.?!)\n]|$| (?:St|street|is|was|in|to|and|for|at|on|by|from|near)\b)"
)
CERTAIN = _form(
    r"(?i)\b(?:p\.? ?o\.? ?box|post(?: office )?box|postfach"
    r"|postbus|postboks|apartado|private bag) #?\d{1,6}\b"
    r"|\b(?:(?:psc|unit|cmr) \d{1,5},? box \d{1,5}|(?:uss|usns|usnv|uscgc) [\p{L}-]{2,30})[,\s]{1,4}"
    r"[adf]po,? a[aep] \d{5}\b|\b[adf]po,? a[aep] \d{5}\b"
)
EAST_ASIAN = _form(
    r"(?:〒?\d{3}-\d{4} ?)?\p{Han}{2,4}[省都府県市][\p{Han}\p{Katakana}]{1,16}"
    r"\d{1,5}(?:号|丁目|番地?|-\d{1,4})"
    r"(?:\d{1,5}[号室楼层番]?|-\d{1,4}){0,4}"
    r"|\p{Hangul}{1,10}(?:로|길) \d{1,4}(?:-\d{1,4})?(?![\d\p{Hangul}])"
)
# These end an address or sit inside one, and count only if a street stands before them.
TAIL = _form(
    rf"\b(?:(?i:{UNITS})\.? #?\d{{1,5}}[A-Za-z]?|[A-Z]{{2,3}},? \d{{5}}(?:-\d{{4}})?|{_UK_POSTCODE}"
    rf"|{_CANADIAN_POSTCODE}|(?:NSW|VIC|QLD|WA|SA|TAS|ACT|NT),? \d{{4}}|\d{{5}}-\d{{3}})\b"
    r"|(?<=\d[a-z]?(?:, |\.?\n))(?:(?:[A-Z]-)?\d{4,5}|\d{3} \d\d"
    r"|\d\d-\d{3}),? (?:[A-Z]{2}\s)?\p{Lu}\p{Ll}{2,30}"
    r"|(?<=(?:\n|, )[\p{L} ()]{2,40}\s{1,2})(?P<weak>\d{5,6})(?![\w-]|[.,]\d)"
)
# Anything with a name and a number that follows these is an address.
CUE = _form(
    r"(?i)\b(?:(?<!(?:mail|ip|web|mac|url) )(?:address(?:es)?|adresse|anschrift|dirección|residence)\b"
    r"(?:(?: [a-z']{1,12}){0,4}? (?:is|are|was|to|with|as|of))?"
    r"|(?:liv|resid|stay|locat|situat|bas|mov|relocat)(?:e|es|s|ed|ing)?(?: [a-z]{2,8})? (?:at|on|in|to)"
    r"|(?:sen[dt]|ship|deliver|mail|post|return|forward|come|go"
    r"|driv|bring|tak)[a-z]{0,4}(?: [a-z]{1,12}){0,3}? to"
    r"|(?:(?:meet|see|visit|find|pick|drop|arriv|stop)[a-z]{0,4}|is"
    r"|are|it's|be)(?: [a-z]{1,12}){0,3}? (?:at|in|on))"
    r"""[*"]{0,2}[:?]?[*"\s]{1,6}(?=\w)"""
)
CORNER = _form(
    r"(?i)\b(?:the )?(?:corner|intersection|junction) of (?P<first>\w(?:[\w'./-]{0,30} ){1,7}?)(?:and|&)(?= )"
)
LABEL = regex.compile(
    r"(?:(?:home|street|postal|mailing|billing|shipping|delivery"
    r"|residential|current|employee|customer|patient) )?"
    r"(?:address|addr|street|adresse|anschrift|dirección|residence)(?: line)?(?: ?\d)?|住所|地址|адрес"
)
