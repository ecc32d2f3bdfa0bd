"""Hostile text for property-based tests."""

from hypothesis import strategies as st

from mapreduce.documents import Document, Extent

PIECES = [
    *"aqzAIJHl019_",
    *"----''..,,:;\"!(<=@/+\x00\x1f\x7f",
    *"    \n\n\r\t\x0b\x0c\x85\xa0\u202f\u2028\u3000",
    *"éÉßİıǅȺªﬁ™²½ⒶℹÅ\u212b’‘—–…·\u2010\u2011",
    *"\u0301\u0307\u0323\u030c\u0331\u0338\u0345\u20e3\ufe0f",
    *"\xad\u200b\u200c\u200d\u200e\u2060\ufeff\ufffd",
    *"Σσςώ\u037eЖжй",
    *"אב\u05b4\u05bc׳״־",
    *"اب\u064e\u0651\u0653٣،٫\u0600",
    *"कन\u093c\u094d\u093f।१ক\u09c7\u09be",
    *"가각\u1100\u1161\u11a8ㄱ",
    *"学生猫のカターｶﾞ\u3099、。，１Ａ々",
    *"ภาษ\u0e31\u0e48ำ๑ລកက",
    *"😀🇩🇪\U0001f3fd𝐀𐐀𠀀",
    *["the", "don't", "well-known", "1939-1945", "l'homme", "abcdefghijklmnop", "ภาษาไทย", "北京"],
    *["א'-", "-!ﾞ", "q" * 17],
    *"´ʼـａ\u1ffd\u0f73",
    *["ab.", "ab:", "Ab.", "aB:", "жж.", "éa:", ".Q", ".É", ":Ж", "ന\u0d4d"],
]

hostile = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)
any_text = st.one_of(hostile, hostile, hostile, st.text(max_size=30))

word_options = st.sampled_from(
    [
        {},
        {"keep_case": True},
        {"split_hyphens": True},
        {"language": "tr"},
        {"language": "fr"},
        {"language": "it", "keep_case": True},
        {"rule": "alnum"},
        {"rule": "alnum", "keep_case": True},
        {"rule": "whitespace"},
        {"rule": "whitespace", "keep_case": True},
        {"rule": "whitespace", "language": "az"},
        {"pattern": r"\w+ ?\w*"},
        {"pattern": r"\b[a-z\d]+(?:\+\+)?|(\p{Han}){1,2}|[^\s\w]*"},
        {"pattern": r"^.|[+#]\w*|$", "keep_case": True},
    ]
)


def documents_of(*texts):
    encoded = [text.encode() if isinstance(text, str) else text for text in texts]
    return [Document(str(i), text=Extent(data, 0, len(data))) for i, data in enumerate(encoded)]


def ranked(counter):
    return sorted(counter.items(), key=lambda row: (-row[1], row[0]))
