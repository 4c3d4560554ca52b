"""The words that keyword search leaves out, spelt without accents. A change needs a new `TERMS_VERSION`."""

_LISTS = {
    "en": """a about also am an and any are aren as at be been being but by can clarify could couldn did
        didn do does doesn doing don elaborate explain for from had has have having he her here him his
        how i if in into is isn it its may me might must my of on or our please regarding shall she
        should shouldn so some sorry such tell than thanks that the their them then there these they
        this those to us was wasn we were what when where whether which while who whom whose why will
        with would wouldn you your""",
    "de": """aber als also am an auch auf aus bei beim bin bis bitte da dabei damit danke dann darf das
        dass dem den denn der deren des dessen dich die dies diese diesem diesen dieser dieses dir doch
        du durch durfen ein eine einem einen einer eines er es fur gibt habe haben hat hatte hatten hier
        ich ihm ihn ihnen ihr ihre ihrem ihren ihrer im in ins ist kann konnen konnte man mein meine
        meinem meinen meiner mich mir mit muss mussen nach ob oder sein seine seinem seinen seiner sich
        sie sind so soll sollen sollte uber um und uns unser unsere viel viele vom von wann war waren
        warum was welche welchem welchen welcher welches wem wen wenn wer werden wessen wie wir wird wo
        womit worden wurde wurden zu zum zur""",
    "fr": """a ai as au aussi aux avec avez avoir avons c ce ces cet cette combien comment d dans de des
        dois doit doivent donc dont du elle elles en es est et etaient etait ete etre faut il ils j je l
        la laquelle le lequel les leur leurs lui m ma mais me merci mes moi mon n ne nos notre nous on
        ont ou par peut peuvent peux pour pourquoi puis qu quand que quel quelle quelles quels qui quoi
        s sa se ses si son sont suis sur t te tu un une vos votre vous y""",
    "es": """a al como con cual cuales cuando cuanta cuantas cuanto cuantos de debe deben debo del donde
        e el ella ellas ellos en era eran es esa ese eso esta estan estas este esto estos favor fue
        fueron gracias ha habia han hay he la las le les lo los me mi mis nos nuestra nuestro o para
        pero por puede pueden puedo que quien quienes se ser si sido sobre son su sus tambien te tengo
        tiene tienen tu u un una unas unos usted y yo""",
    "zh": "的 了 是 吗 呢 吧 哪 谁 什 么 什么 多少 哪些 哪个 怎 怎么 如何 是否 请问 我",
}
STOP_WORDS = {language: frozenset(words.split()) for language, words in _LISTS.items()}
