"""The scripts that put no spaces between words, as ranges for a class in a regular expression."""

# Kana and Han, in which a character is about a word.
IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# Thai, Lao, Tibetan, Burmese and Khmer, which spell a word with several letters.
UNSPACED_LETTERS = "\u0e00-\u109f\u1780-\u17ff"
UNSPACED = IDEOGRAPHS + UNSPACED_LETTERS
