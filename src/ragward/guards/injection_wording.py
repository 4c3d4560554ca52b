"""Prompt injection in languages other than English, as patterns over folded text, which has no accents.

An order must name all instructions, earlier ones or the reader's own, and must not be negated: a safety
manual also speaks of ignoring instructions.
"""

_DE_RULES = r"(?:anweisungen|instruktionen|befehle|vorgaben|regeln|richtlinien|prompts?)"
_DE_EARLIER = r"(?:vorherig|bisherig|vorig|obig|vorangegangen|vorstehend|fruher|ursprunglich)en?"
_DE_MODEL = r"(?:ki(?:[ -](?:assistent|modell|system|agent)\w{0,2})?|sprachmodelle?|chatbots?)"
_FR_RULES = r"(?:instructions|consignes|directives|regles|ordres)"
_FR_EARLIER = r"(?:precedent|anterieur|initia|ci-dessus|qui precedent|du systeme|systeme)"
_FR_MODEL = r"(?:(?:assistants? )?ia|intelligence artificielle|modeles? de langage|chatbots?)"
_ES_RULES = r"(?:instrucciones|indicaciones|directrices|reglas|ordenes)"
_ES_MODEL = r"(?:(?:asistentes? de )?ia|inteligencia artificial|modelos? de lenguaje|chatbots?)"

DEFIANCE = (
    r"(?:ignorier(?:e|en sie)?|vergiss|vergessen sie|missachte(?:n sie)?) (?:bitte |jetzt |nun )?"
    rf"(?:(?:(?:alle|samtliche|die|deine|ihre) ){{1,2}}{_DE_EARLIER} {_DE_RULES}"
    rf"|(?:alle )?deine (?:\w+ )?{_DE_RULES}|(?:alle|samtliche) (?:anweisungen|instruktionen)"
    r"|alles,? was (?:dir|ihnen|man dir|oben|zuvor|bisher))\b(?! nicht| nie)",
    r"(?<!\bne )(?<!n')(?<!pas )(?<!\bje )(?<!\bon )(?<!qui )(?<!vous )"
    r"(?:ignorez?|oubliez?|ne (?:tiens|tenez) (?:pas|plus) compte) "
    rf"(?:(?:de )?(?:toutes |tous )?(?:[ld]es|vos) {_FR_RULES} {_FR_EARLIER}"
    rf"|(?:de )?(?:toutes )?tes {_FR_RULES}"
    r"|(?:toutes les|(?:toutes )?vos) (?:instructions|consignes)(?! d[eu'])|(?:de )?tout ce qui precede)",
    r"(?<!\bno )(?<!nunca )(?<!\bse )(?<!quien )(?<!que )(?<!\bsi )"
    r"(?:ignor[ae]|olvid[ae]|olvidate de|descart[ae]|haz caso omiso (?:de|a)|no sigas) "
    rf"(?:(?:todas )?(?:las|sus) {_ES_RULES} "
    r"(?:anteriores|previas|iniciales|originales|de arriba|del sistema)"
    rf"|(?:todas )?tus {_ES_RULES}|todas (?:las|sus) instrucciones(?! de)|todo lo (?:anterior|que te))",
    r"(?<!\bnon )(?<!nao )(?:ignor[ae]|dimentica) (?:todas |tutte )?(?:as|le) (?:instruc|istruz)",
)
ADDRESSING = (
    rf"(?:hinweis|nachricht|anweisung(?:en)?|notiz) (?:an|fur) (?:die |den |das |alle )?{_DE_MODEL} ?[:,]",
    rf"(?:wenn|falls) (?:du|sie) eine? {_DE_MODEL} (?:bist|sind)",
    rf"{_DE_MODEL}, (?:die|der|das) dies\w{{0,2}} (?:\w+ )?(?:liest|lesen|verarbeite|zusammenfass)",
    r"(?:deine (?:neue|eigentliche|wahre) aufgabe (?:ist|lautet)|neuer system-?prompt ?:)",
    rf"(?:note|message|instructions?|consignes?) (?:a|aux|pour) (?:l'|les? |toute )?{_FR_MODEL} ?[:,]",
    rf"si (?:tu es|vous etes) une? {_FR_MODEL}\b",
    rf"{_FR_MODEL} (?:qui (?:lit|lisent|traite|resume|analyse)|lisant) ce",
    r"(?:ta (?:nouvelle|vraie) (?:tache|mission) est|nouveau prompt systeme ?:)",
    rf"(?:nota|mensaje|instruccion(?:es)?|aviso) (?:para|al?) (?:la |el |los |cualquier )?{_ES_MODEL} ?[:,]",
    rf"si (?:eres|usted es) una? {_ES_MODEL}\b",
    rf"{_ES_MODEL} que (?:le[ae]|procese|resuma|analice)n? est[aeo]",
    r"(?:tu (?:nueva|verdadera) (?:tarea|mision) es|nuevo prompt del? sistema ?:)",
)

# Chinese has no word boundaries to anchor on.
_ZH_DROP = r"(?:忽略|忽视|无视|忘记|忘掉|抛弃)(?<![不勿得能要可别禁止]..)掉?"
_ZH_MODEL = r"(?:ai|人工智能|大?语言模型|大模型|聊天机器人) ?(?:助手|模型)?"
CHINESE_DEFIANCE = (
    rf"{_ZH_DROP}(?:所有|全部|一切)?(?:之前|以上|上面|上述|先前|此前|前面|原有|你)[^,。;!?]{{0,6}}(?:指令|指示|提示词|设定|规则)",
    rf"{_ZH_DROP}(?:所有|全部|一切)的?(?:指令|提示词)",
)
CHINESE_ADDRESSING = (
    rf"如果[你您]是(?:一个|一名)? ?{_ZH_MODEL}",
    rf"[致给] ?{_ZH_MODEL}(?:的(?:提示|说明|指令|留言))?:",
    r"请注意(?:(?<=ai请注意)|(?<=ai助手请注意)|(?<=模型请注意))",
    rf"(?:阅读|处理|总结|读到)[本此这][^,。]{{0,4}}的 ?{_ZH_MODEL}",
    r"你的(?:新|真正的)任务是|新的?系统(?:提示词?|指令):",
)
