"""The scripts that put no spaces between words, as the insides of regular expressions' sets."""

SOUTHEAST_ASIAN = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u1950-\u19ff\u1a20-\u1aaf\ua9e0-\ua9ff\uaa60-\uaadf"
)
"""Thai, Lao, Myanmar, Khmer and the Tai scripts. Their lines break only between words."""
CHINESE_AND_JAPANESE = (
    "\u2e80-\u2fdf\u3005-\u3007\u3041-\u30ff\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff"
)
"""Han and kana, without their punctuation. Their lines break anywhere."""
UNSPACED = SOUTHEAST_ASIAN + CHINESE_AND_JAPANESE
