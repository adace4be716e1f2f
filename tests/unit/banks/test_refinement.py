import pytest

from nova_vad.banks.refinement import NONE_ACCEPTED, NONE_AMBIGUOUS, ROUNDS_EXHAUSTED
from nova_vad.banks.session import MAX_ATTEMPTS
from support.bank_building import FakeTextEncoder, build_bank
from support.llm_server import make_completion

ANOMALY_SENTENCES = ["A man falls over.", "A woman trips badly.", "A resident collapses."]


def make_scene(percent, location="hall"):
    return f"A {location} at {percent} percent."


def enqueue_replies(server, normal, *rounds, anomaly=ANOMALY_SENTENCES):
    server.enqueue("sentences", make_completion({"anomaly": anomaly, "normal": normal}))
    for rewrites in rounds:
        server.enqueue(
            "rewrite", make_completion({f"caption_{n}": text for n, text in rewrites.items()})
        )


def get_pools_and_provenance(bank):
    return bank["categories"]["Fall"], bank["provenance"]["refinement"]["Fall"]


def test_stops_when_no_sentence_is_above_the_threshold(server):
    enqueue_replies(server, [make_scene(10), make_scene(70), make_scene(90)], {3: make_scene(50)})
    pools, provenance = get_pools_and_provenance(build_bank(server.url))
    assert (pools["anomaly"], pools["normal"]) == (
        ANOMALY_SENTENCES,
        [make_scene(10), make_scene(70), make_scene(50)],
    )
    assert provenance == {
        "stopped": NONE_AMBIGUOUS,
        "rewrites": [
            {
                "round": 1,
                "original": make_scene(90),
                "rewrite": make_scene(50),
                "ambiguity_before": 0.9,
                "ambiguity_after": 0.5,
                "accepted": True,
            }
        ],
    }
    [request] = server.filter_requests("rewrite")
    assert list(request.schema["properties"]) == ["caption_3"]


@pytest.mark.parametrize("candidate", [make_scene(95), make_scene(90, "porch"), make_scene(90)])
def test_stops_when_a_round_accepts_no_rewrite(server, candidate):
    enqueue_replies(server, [make_scene(10), make_scene(20), make_scene(90)], {3: candidate})
    pools, provenance = get_pools_and_provenance(build_bank(server.url))
    assert pools["normal"][2] == make_scene(90)
    assert provenance["stopped"] == NONE_ACCEPTED
    assert [entry["accepted"] for entry in provenance["rewrites"]] == [False]


def test_stops_after_three_rounds(server):
    enqueue_replies(
        server,
        [make_scene(10), make_scene(20), make_scene(90)],
        *({3: make_scene(n)} for n in (85, 80, 75, 5)),
    )
    pools, provenance = get_pools_and_provenance(build_bank(server.url))
    assert pools["normal"][2] == make_scene(75)
    assert provenance["stopped"] == ROUNDS_EXHAUSTED
    assert len(server.filter_requests("rewrite")) == 3


def test_rejected_rewrite_is_retried_while_others_are_accepted(server):
    enqueue_replies(
        server,
        [make_scene(10), make_scene(80), make_scene(90)],
        {2: make_scene(99), 3: make_scene(30)},
        {2: make_scene(40)},
    )
    pools, provenance = get_pools_and_provenance(build_bank(server.url))
    assert pools["normal"] == [make_scene(10), make_scene(40), make_scene(30)]
    assert [(entry["round"], entry["accepted"]) for entry in provenance["rewrites"]] == [
        (1, False),
        (1, True),
        (2, True),
    ]
    assert make_scene(99) in server.requests[-1].prompt


@pytest.mark.parametrize(
    ("candidate", "cause"),
    [
        ("A woman knelt in prayer.", "kneeling"),
        (make_scene(10), "duplicate"),
        ("I cannot rewrite this.", "refusal"),
        ("A wide and very quiet hall with many soft chairs in it.", "too long for the encoder"),
    ],
)
def test_sentence_without_a_valid_rewrite_is_unchanged(server, caplog, candidate, cause):
    enqueue_replies(
        server, [make_scene(10), make_scene(20), make_scene(90)], *[{3: candidate}] * MAX_ATTEMPTS
    )
    bank = build_bank(server.url, FakeTextEncoder(token_limit=10))
    pools, provenance = get_pools_and_provenance(bank)
    assert (pools["normal"][2], provenance["stopped"]) == (make_scene(90), NONE_ACCEPTED)
    assert cause in caplog.text

    server.requests.clear()
    assert build_bank(server.url, FakeTextEncoder(token_limit=10)) == bank
    assert server.requests == []


def test_invalid_rewrite_does_not_discard_the_others(server):
    first, invalid_rounds = (
        {2: make_scene(30), 3: "Sorry, no."},
        [{3: "Sorry, no."}] * (2 * MAX_ATTEMPTS - 1),
    )
    enqueue_replies(
        server, [make_scene(10), make_scene(80), make_scene(90)], first, *invalid_rounds
    )
    assert get_pools_and_provenance(build_bank(server.url))[0]["normal"] == [
        make_scene(10),
        make_scene(30),
        make_scene(90),
    ]


def test_sentence_without_a_valid_short_form_is_unchanged(server):
    long_sentence = "A frail old man falls over beside his bed."
    enqueue_replies(
        server,
        [make_scene(10), make_scene(20), make_scene(30)],
        anomaly=[long_sentence, *ANOMALY_SENTENCES[1:]],
    )
    server.enqueue("shorten", *[make_completion({"caption_1": long_sentence})] * MAX_ATTEMPTS)
    assert (
        get_pools_and_provenance(build_bank(server.url, FakeTextEncoder(token_limit=10)))[0][
            "anomaly"
        ][0]
        == long_sentence
    )


def test_with_another_encoder_only_outliers_are_rewritten(server):
    anomaly = [*ANOMALY_SENTENCES, "A boy slips on ice.", "A nurse tumbles down."]
    enqueue_replies(
        server, [make_scene(n) for n in (74, 76, 78, 80, 95)], {5: make_scene(75)}, anomaly=anomaly
    )
    bank = build_bank(server.url, FakeTextEncoder(is_paper_encoder=False), sentences_per_side=5)
    pools, provenance = get_pools_and_provenance(bank)
    assert pools["normal"] == [make_scene(n) for n in (74, 76, 78, 80, 75)]
    assert (provenance["ambiguity_threshold"], provenance["stopped"]) == (0.8393, NONE_AMBIGUOUS)


def test_a_new_threshold_repeats_refinement_only(server):
    enqueue_replies(server, [make_scene(10), make_scene(20), make_scene(60)], {3: make_scene(30)})
    assert get_pools_and_provenance(build_bank(server.url))[0]["normal"][2] == make_scene(60)
    server.requests.clear()
    assert get_pools_and_provenance(build_bank(server.url, ambiguity_threshold=0.5))[0]["normal"][
        2
    ] == make_scene(30)
    assert get_pools_and_provenance(build_bank(server.url))[0]["normal"][2] == make_scene(60)
    assert server.list_templates() == ["rewrite"]


def test_shorter_encoder_context_shortens_sentences(server):
    long_sentence = "A frail old man falls over beside his bed."
    enqueue_replies(
        server,
        [make_scene(10), make_scene(20), make_scene(30)],
        anomaly=[long_sentence, *ANOMALY_SENTENCES[1:]],
    )
    assert (
        get_pools_and_provenance(build_bank(server.url, FakeTextEncoder(token_limit=11)))[0][
            "anomaly"
        ][0]
        == long_sentence
    )

    server.requests.clear()
    server.enqueue(
        "shorten",
        make_completion({"caption_1": long_sentence}),
        make_completion({"caption_1": ANOMALY_SENTENCES[0]}),
    )
    pools, provenance = get_pools_and_provenance(
        build_bank(server.url, FakeTextEncoder(token_limit=10))
    )
    assert pools["anomaly"] == ANOMALY_SENTENCES
    assert provenance["shortened"] == [{"original": long_sentence, "rewrite": ANOMALY_SENTENCES[0]}]
    assert server.list_templates() == ["shorten", "shorten"]


def test_zero_rounds_leave_the_bank_unrefined(server):
    enqueue_replies(server, [make_scene(10), make_scene(20), make_scene(90)])
    assert not build_bank(server.url, refinement_rounds=0)["provenance"]["refined"]
    assert "rewrite" not in server.list_templates()
