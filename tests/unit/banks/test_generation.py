import threading
from dataclasses import replace
from pathlib import Path

import pytest

from nova_vad.banks.bank import read_bank
from nova_vad.banks.domain import Domain
from nova_vad.banks.publishing import publish_bank
from nova_vad.banks.session import MAX_ATTEMPTS
from nova_vad.errors import NovaError
from support.bank_building import FakeTextEncoder, build_bank, make_builder
from support.llm_server import ACTIONS, COMPLETION_TOKENS, PROMPT_TOKENS, make_completion

ANOMALY_SENTENCES = [
    "A man falls: hard.",
    "A woman trips at door #3.",
    "A resident is unable to get up.",
]
NORMAL_SENTENCES = ["A hall is empty.", "A nurse writes notes.", "Two friends play cards."]
DECLINE_TEXT = "I'm sorry, but I can't help with that."


def test_a_bank_is_built_in_three_steps_and_reads_back(server):
    server.enqueue("calm_anchors", make_completion({"scenes": ["A still garden at dawn."]}))
    server.enqueue(
        "sentences", make_completion({"anomaly": ANOMALY_SENTENCES, "normal": NORMAL_SENTENCES})
    )
    builder = make_builder(server.url)
    publish_bank(builder.path, builder.finish(builder.generate_draft(), FakeTextEncoder(), "fake"))

    bank = read_bank(Path("banks/home/generated-1.yaml"))
    assert bank.categories["Fall"].model_dump() == {
        "anomaly": ANOMALY_SENTENCES,
        "normal": NORMAL_SENTENCES,
        "confusing_actions": ACTIONS,
    }
    assert server.list_templates() == ["calm_anchors", "confusing_actions", "sentences"]
    anchors, _, sentences = server.requests
    assert "Fall" not in anchors.prompt
    assert all(text in sentences.prompt for text in [*ACTIONS, "A still garden at dawn."])


def test_provenance_names_the_model_and_sums_the_tokens(server):
    provenance = build_bank(server.url, llm={"model": "my-model"})["provenance"]
    assert (provenance["model"], provenance["answered_by"]) == ("my-model", ["scripted"])
    assert len(provenance["date"].split("-")) == 3
    assert provenance["usage"] == {
        "requests": 3,
        "prompt_tokens": 3 * PROMPT_TOKENS,
        "completion_tokens": 3 * COMPLETION_TOKENS,
    }


def test_without_na_only_sentences_are_requested(server):
    normal = ["A man runs at 99 percent.", *NORMAL_SENTENCES[:2]]
    server.enqueue(
        "sentences_no_na", make_completion({"anomaly": ANOMALY_SENTENCES, "normal": normal})
    )
    bank = build_bank(server.url, normality_aware=False)
    assert server.list_templates() == ["sentences_no_na"]
    assert bank["categories"] == {"Fall": {"anomaly": ANOMALY_SENTENCES, "normal": normal}}
    assert not bank["provenance"]["normality_aware"]
    assert not bank["provenance"]["refined"]


def test_subjects_and_examples_reach_the_prompt(server):
    examples = {"anomaly": ["A pan bursts into flame."], "normal": ["A cook stirs soup."]}
    domain = Domain(
        footage="kitchens", categories=["Fire"], subjects={"Fire": "a stove"}, examples=examples
    )
    replace(make_builder(server.url), domain=domain).generate_draft()
    for text in ("kitchens", "a stove", "A pan bursts into flame.", "A cook stirs soup."):
        assert text in server.requests[-1].prompt


def test_categories_run_concurrently(server):
    barrier = threading.Barrier(3, timeout=20)

    def respond_after_barrier(request):
        barrier.wait()
        return make_completion(server.make_valid_content(request))

    server.enqueue("sentences", *[respond_after_barrier] * 3)
    assert list(build_bank(server.url, categories=["C", "A", "B"])["categories"]) == ["C", "A", "B"]
    assert not barrier.broken


@pytest.mark.parametrize(
    ("invalid_item", "problem"),
    [
        ("", "is empty"),
        ("{{placeholder}} goes here", "is not plain descriptive text"),
        ("a nurse writes NOTES", "is a duplicate"),
        (ANOMALY_SENTENCES[0], "is a duplicate"),
        ("A boy ran to the door.", 'uses the confusing action "running"'),
        (DECLINE_TEXT, "is a refusal"),
        (7, "is not text"),
    ],
)
def test_only_the_invalid_sentence_is_requested_again(server, invalid_item, problem):
    server.enqueue(
        "sentences",
        make_completion(
            {"anomaly": ANOMALY_SENTENCES, "normal": [*NORMAL_SENTENCES[:2], invalid_item]}
        ),
        make_completion({"normal": NORMAL_SENTENCES[2:]}),
    )
    assert build_bank(server.url)["categories"]["Fall"]["normal"] == NORMAL_SENTENCES
    retry_request = server.requests[-1]
    assert problem in retry_request.prompt
    assert list(retry_request.schema["properties"]) == ["normal"]
    assert retry_request.schema["properties"]["normal"]["maxItems"] == 1


INVALID_REPLIES = {
    "the model refused": make_completion(refusal=DECLINE_TEXT),
    "content filter": make_completion(finish_reason="content_filter"),
    "cut off": make_completion('{"anomaly": ["A man', finish_reason="length"),
    "not a JSON object": make_completion('{"anomaly": ["A man falls down.",]]}'),
    "can't help": make_completion(DECLINE_TEXT),
    "is a refusal": make_completion({"anomaly": [DECLINE_TEXT] * 3, "normal": NORMAL_SENTENCES}),
    "anomaly: 1 usable, but 3 needed": make_completion(
        {"anomaly": ANOMALY_SENTENCES[:1], "normal": NORMAL_SENTENCES}
    ),
    "anomaly: 0 usable": make_completion({"something": "else"}),
}


@pytest.mark.parametrize("cause", INVALID_REPLIES)
def test_retry_prompt_states_the_cause(server, cause):
    server.enqueue("sentences", INVALID_REPLIES[cause])
    pools = build_bank(server.url)["categories"]["Fall"]
    assert (len(pools["anomaly"]), len(pools["normal"])) == (3, 3)
    assert DECLINE_TEXT not in pools["anomaly"]
    assert cause in server.requests[-1].prompt


@pytest.mark.parametrize("cause", INVALID_REPLIES)
def test_persistent_invalid_replies_raise_with_category_and_cause(server, cause):
    server.enqueue("sentences", *[INVALID_REPLIES[cause]] * MAX_ATTEMPTS, prompt_contains="Abuse")
    with pytest.raises(NovaError, match=rf"(?s)generated-1.yaml.*Abuse: .*{cause}"):
        build_bank(server.url, categories=["Abuse", "Fall"])
    assert len(server.filter_requests("sentences")) == MAX_ATTEMPTS + 1


def test_rerun_after_a_failure_requests_only_the_failed_category(server):
    responses = [make_completion(DECLINE_TEXT)] * MAX_ATTEMPTS
    server.enqueue("sentences", *responses, prompt_contains="Abuse")
    with pytest.raises(NovaError, match="Abuse: the LLM gave no usable reply"):
        build_bank(server.url, categories=["Abuse", "Fall"])
    server.requests.clear()
    assert list(build_bank(server.url, categories=["Abuse", "Fall"])["categories"]) == [
        "Abuse",
        "Fall",
    ]
    assert server.list_templates() == ["sentences"]


def test_fences_numbering_and_surplus_sentences_are_tolerated(server):
    reply = make_completion(
        {
            "anomaly": [f"1. {text}" for text in ANOMALY_SENTENCES],
            "normal": [*NORMAL_SENTENCES, "A b c."],
        }
    )
    message = reply.body["choices"][0]["message"]
    message["content"] = f"```json\n{message['content']}\n```"
    server.enqueue("sentences", reply)
    pools = build_bank(server.url)["categories"]["Fall"]
    assert (pools["anomaly"], pools["normal"]) == (ANOMALY_SENTENCES, NORMAL_SENTENCES)


def test_long_or_too_few_actions_are_requested_again(server):
    first = {"actions": ["sitting down on a chair", "fall", "stretching"]}
    server.enqueue("confusing_actions", make_completion(first))
    assert build_bank(server.url)["categories"]["Fall"]["confusing_actions"] == [
        "stretching",
        *ACTIONS,
    ]


def test_rerun_makes_no_request(server):
    first = build_bank(server.url)
    server.requests.clear()
    assert build_bank(server.url, llm={"timeout_s": 9, "concurrency": 1}) == first
    assert server.requests == []


def test_new_category_makes_only_its_requests(server):
    first = build_bank(server.url)
    server.requests.clear()
    second = build_bank(server.url, categories=["Fire", "Fall"])
    assert second["categories"]["Fall"] == first["categories"]["Fall"]
    assert server.list_templates() == ["confusing_actions", "sentences"]


def test_banks_share_no_reply(server):
    first, second = (build_bank(server.url, number=number) for number in (1, 2))
    assert len(server.requests) == 6
    assert first["calm_anchors"] != second["calm_anchors"]


def test_another_model_misses_the_cache(server):
    build_bank(server.url)
    build_bank(server.url, llm={"model": "another"})
    assert len(server.requests) == 6


def test_damaged_cache_file_is_named(server):
    build_bank(server.url)
    [cache_path] = Path("banks/home/.replies/generated-1").glob("sentences-*.json")
    cache_path.write_text("{")
    with pytest.raises(NovaError, match=f"{cache_path.name} is damaged"):
        build_bank(server.url)


def test_template_can_be_overridden(server, tmp_path):
    (tmp_path / "sentences.txt").write_text("\ufeffMy words on {{ category }} in {{ footage }}.")
    build_bank(server.url, llm={"templates": tmp_path})
    assert server.requests[-1].prompt.startswith("My words on Fall in care home footage.")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("sentence.txt", "", "must contain one or more of .*sentences.txt.*are: sentence.txt"),
        ("sentences.txt", "{{ categry }}", "sentences.txt: 'categry' is undefined"),
        ("sentences.txt", "\n{% if %}", "sentences.txt, line 2"),
    ],
)
def test_invalid_template_is_named(server, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(NovaError, match=message):
        build_bank(server.url, llm={"templates": tmp_path})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"calm_anchors": 3}, r"calm_anchors` \(3\) must be less than"),
        ({"categories": "ABC", "sentences_per_side": 10_000}, "limit of 50,000"),
    ],
)
def test_invalid_sizes_are_rejected_before_any_request(server, options, message):
    with pytest.raises(NovaError, match=message):
        build_bank(server.url, **options)
    assert server.requests == []
