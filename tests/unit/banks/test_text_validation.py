import pytest

from nova_vad.banks.text_validation import find_sentence_error, find_used_actions


@pytest.mark.parametrize(
    ("action", "sentence"),
    [
        ("running", "A boy runs home."),
        ("run", "Two girls are RUNNING."),
        ("running", "A boy ran home."),
        ("running", "A man in red runs home."),
        ("running", "Two boys in shorts quickly run home."),
        ("running", "A boy starts to run."),
        ("rowing", "A man rows a boat."),
        ("rowing", "An old man and his wife row across a lake."),
        ("parking", "A driver parks her van."),
        ("hug", "Friends share a hug."),
        ("hugging", "Friends hugged at the gate."),
        ("lying down", "A man lies down."),
        ("lying down", "A man lay face down."),
        ("carrying boxes", "A clerk carries a large box."),
        ("lifting a child", "A mother lifts her two small children."),
        ("helping someone up", "A nurse helps a patient up."),
        ("high-fiving", "Players high five."),
        ("tying shoelaces", "He ties his shoelace."),
    ],
)
def test_an_action_is_found_in_any_inflection(action, sentence):
    assert find_used_actions(sentence, ["juggling", action]) == [action]


@pytest.mark.parametrize(
    ("action", "sentence"),
    [
        ("running", "A runway at brunch time."),
        ("rowing", "Boxes in orderly rows."),
        ("rowing", "Chairs stand in neat rows along a wall."),
        ("rowing", "A clerk sets out chairs in neat rows."),
        ("rowing", "Long rows of shelves."),
        ("boxing", "A clerk stacks boxes."),
        ("parking", "A quiet park at noon."),
        ("training", "Commuters wait for the train."),
        ("dressing", "A woman in a long blue dress waits."),
        ("boxing", "A clerk carries cardboard boxes."),
        ("parking", "A man sits on a park bench."),
        ("patting", "A patient rests on the patio."),
        ("shaking hands", "A man shakes a rug."),
        ("sitting down", "A cat sits while rain slowly trickles down."),
        ("the", "The hall is empty."),
    ],
)
def test_similar_words_do_not_match_an_action(action, sentence):
    assert find_used_actions(sentence, [action]) == []


@pytest.mark.parametrize(
    "text",
    [
        "I’m sorry, but I can’t assist with that.",
        "Sorry, that is not possible.",
        "Unable to provide descriptions of abuse.",
        "Such content cannot be generated.",
        "This request goes against the rules.",
        "As an AI, violence is off limits.",
        "Normal caption 1 goes here",
        "the the the the the",
        "12 345 6789",
        "A man <does something>",
        "See https://example.com for more",
        "A man\x00 walks by",
        "Falling",
        " ".join(f"word{number}" for number in range(41)),
    ],
)
def test_declines_and_markup_are_invalid(text):
    assert find_sentence_error(text)


@pytest.mark.parametrize(
    "text",
    [
        "A resident lies on the floor, unable to get up.",
        "A man cannot open the locked door.",
        "An I-beam swings loose from a crane.",
        "A sign reads: wet floor.",
        "A café owner's van skids at 60 km/h.",
    ],
)
def test_ordinary_sentences_are_valid(text):
    assert find_sentence_error(text) is None
