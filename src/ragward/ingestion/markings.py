"""The usual classification markings in English, German, French, Spanish and Chinese, by default level."""

USUAL = {
    "internal": """nur für den internen Gebrauch, nur zum internen Gebrauch, nur zur internen Verwendung,
        nur intern, usage interne, à usage interne, usage interne uniquement, diffusion interne,
        uso interno, de uso interno, solo para uso interno,
        内部资料, 内部文件, 内部使用, 仅限内部使用, 仅供内部使用, 內部資料, 內部文件""",
    "confidential": """vertraulich, persönlich und vertraulich, persönlich & vertraulich,
        vertrauliches Dokument, firmenvertraulich, Verschlusssache, nur für den Dienstgebrauch, VS-NfD,
        confidentiel, confidentielle, document confidentiel, personnel et confidentiel,
        diffusion restreinte, confidencial, documento confidencial, privado y confidencial,
        información confidencial, difusión limitada,
        机密, 秘密, 保密, 商密, 机密文件, 保密文件, 公司机密, 商业机密, 商业秘密, 内部机密,
        機密, 機密文件""",
    "restricted": """top secret, streng vertraulich, streng geheim, strictement confidentiel,
        strictement confidentielle, hautement confidentiel, très confidentiel, très secret,
        estrictamente confidencial, altamente confidencial, alto secreto,
        绝密, 绝密文件, 高度机密, 严格保密, 核心商密, 絕密, 極機密""",
}
# Everyday words too. They count when declared, after a label, or alone in capitals or in a margin.
AMBIGUOUS = {
    "public": "öffentlich, publique, público, pública, 公开",
    "internal": "intern, interne, interno, interna, 内部",
    "restricted": "secret, geheim, restreint, secreto, reservado, restringido",
}
