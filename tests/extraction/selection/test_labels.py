from training.corpora import word_scores
from training.labels import align


def test_a_menu_entry_gets_no_credit_for_repeating_a_heading():
    texts = ["Prices", "Home", "Prices", "A ticket costs two pounds.", "Follow us"]
    assert align(texts, "Prices\n\nA ticket costs two pounds.").tolist() == [0, 0, 1, 1, 0]


def test_a_block_that_is_partly_content_gets_its_share():
    assert align(["one two three four five six"], "one two three").tolist() == [0.5]


def test_words_are_scored_as_bags():
    assert word_scores("A a b c", "a B") == (0.5, 1.0, 2 / 3)
