"""`nova-vad explain`."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import nova_vad
from nova_vad.cli.options import AsJson, BankName, MethodName, ResultsDirectory
from nova_vad.errors import NovaError

if TYPE_CHECKING:
    from nova_vad.evaluation.influence import BankExplanation, SentenceInfluence
    from nova_vad.events.explanation import MomentExplanation
    from nova_vad.scoring.explanation import Sentence

MAX_LISTED_SENTENCES = 8


def explain(
    results: ResultsDirectory,
    video: Annotated[
        str | None, Argument(metavar="VIDEO", help="A video's name, with or without directories.")
    ] = None,
    at: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="The moment to explain. Default: where the video scores highest.",
        ),
    ] = None,
    bank: BankName = None,
    method: MethodName = None,
    as_json: AsJson = False,
) -> None:
    """Explain a moment's event and score. Without a video: rank the bank's sentences by AUC.

    The ranking needs labels. Its changes do not add up, so rank again after an edit. --json lists
    every sentence.
    """
    if video is None and at is not None:
        raise NovaError("--at needs a video: nova-vad explain RESULTS VIDEO --at SECONDS.")
    run_results = nova_vad.open_results(results, bank, method)
    title = run_results.detector.title
    if video is None:
        ranking = run_results.explain_bank()
        print(json.dumps(ranking) if as_json else "\n".join(_format_ranking(ranking, title)))
    elif run_results.detector.kind == "reference":
        from nova_vad.events.reference_explanation import format_reference_explanation

        distance = run_results.explain_reference(video, at)
        print(
            json.dumps(distance) if as_json else "\n".join(format_reference_explanation(distance))
        )
    else:
        explanation = run_results.explain(video, at)
        print(
            json.dumps(explanation)
            if as_json
            else "\n".join(_format_explanation(explanation, title))
        )


def _format_explanation(explanation: MomentExplanation, title: str) -> Iterator[str]:
    from nova_vad.evaluation.formatting import format_columns

    top_category, parts = explanation["categories"][0], explanation["parts"]
    position = ", ".join(filter(None, [f"frame {explanation['frame']}", explanation["clock_time"]]))
    yield (
        f"{explanation['video']} at {explanation['time_s']:.2f} s ({position}) "
        f"scores {explanation['score']:.4f} with {title}.\n"
    )
    yield from _format_event(explanation)
    yield "\nThe score ranks frames, and is what AUC measures. Its parts:"
    yield from format_columns(
        [
            [f"{parts['contrast']: .4f}", "contrast", "the best category, by its sentences alone"],
            [f"{parts['anchor']:+z.4f}", "anchor", "likeness to the video's calm opening"],
            [f"{parts['interpolation']:+z.4f}", "interpolation", "from the nearest sample"],
            [
                f"{parts['gate']:+z.4f}",
                "gate",
                f"stillness multiplies by {explanation['gate']:.2f}",
            ],
            [f"{parts['smoothing']:+z.4f}", "smoothing", "the frames around it"],
        ]
    )
    yield (
        f"\nAt the nearest sample ({explanation['sample_time_s']:.2f} s), "
        f"{top_category['category']} sets the score, and {explanation['best_fit']} has the "
        "anomaly sentences that fit best (u+). "
        "An event is named by the highest u+ at any of its moments.\n"
    )
    keys = ("score", "u_plus", "u_minus", "u_minus_without_anchor")
    rows = [
        [c["category"], *(f"{dict(c)[key]:.4f}" for key in keys)] for c in explanation["categories"]
    ]
    yield from format_columns([["Category", "Score", "u+", "u-", "u- without the anchor"], *rows])
    for category in explanation["categories"]:
        if (name := category["category"]) in (top_category["category"], explanation["best_fit"]):
            sets_score = category is top_category
            effect = "raise the score most" if sets_score else "fit best"
            yield f"\n{name}: the anomaly sentences that {effect}"
            yield from map(_format_sentence, category["anomaly_sentences"])
            effect = "lower it most" if sets_score else "lower its own score most"
            yield f"{name}: the normal sentences that {effect}"
            yield from map(_format_sentence, category["normal_sentences"])


def _format_event(explanation: MomentExplanation) -> Iterator[str]:
    event, rule = explanation["event"], explanation["rule"]
    if event:
        interval = f"from {event['start_s']:.1f} to {event['end_s']:.1f} s"
        if event["video"] != explanation["video"]:
            interval += f" after the start of {event['video']}"
        yield f"It is in the event {event['category']}, {interval}."
    else:
        yield "It is in no event."
    yield f"  {explanation['verdict']}"
    if rule["name"] == "limit":
        yield "  The strength says how much better the anomaly sentences fit than the normal ones."
    yield from (f"  {text}" for text in (rule["origin"], rule["warning"]) if text)
    if event:
        best, *runners_up = event["fits"]
        others = "".join(f"; {fit['category']} {fit['u_plus']:.4f}" for fit in runners_up)
        yield (
            f"\n{best['category']} names the event, because its anomaly sentences fit best "
            f"(u+ {best['u_plus']:.4f} at {best['time_s']:.1f} s{others}):"
        )
        yield from (f"  {sentence}" for sentence in event["sentences"])


def _format_sentence(sentence: Sentence) -> str:
    remark = "  (shared)" if sentence["shared"] else ""
    remark += "" if sentence["counted"] else "  (not in the top share)"
    return f"  {sentence['similarity']: .4f}  {sentence['text']}{remark}"


def _format_ranking(ranking: BankExplanation, title: str) -> Iterator[str]:
    from nova_vad.banks.pools import format_pool_name
    from nova_vad.evaluation.formatting import format_columns, format_percent

    def format_sentences(sentences: Sequence[SentenceInfluence]) -> list[str]:
        rows = [
            [
                format_percent(sentence["auc_change"], signed=True),
                format_pool_name(sentence["category"], sentence["side"]),
                sentence["text"],
            ]
            for sentence in sentences[:MAX_LISTED_SENTENCES]
        ]
        return format_columns(rows or [["none"]])

    yield f"{title[0].upper()}{title[1:]} has an AUC of {format_percent(ranking['auc'])}."
    yield "Each figure is its change in points if that one thing is removed."
    if categories := ranking["categories"]:
        yield "\nCategories:"
        yield from format_columns(
            [[format_percent(c["auc_change"], signed=True), c["category"]] for c in categories]
        )
    yield "\nSentences that harm most:"
    sentences = ranking["sentences"]
    yield from format_sentences([sentence for sentence in sentences if sentence["auc_change"] > 0])
    yield "\nSentences that help most:"
    yield from format_sentences(
        [sentence for sentence in sentences[::-1] if sentence["auc_change"] < 0]
    )
    for title, moments in (
        ("Worst false alarms: the highest peaks among normal frames", ranking["false_alarms"]),
        ("Worst misses: the annotated events with the lowest peaks", ranking["misses"]),
    ):
        yield f"\n{title}"
        for moment in moments:
            yield f"  {moment['video']} at {moment['time_s']:.1f} s: {moment['score']:.4f}"
            yield f"    {moment['category']}, anomaly: {moment['anomaly_sentence']['text']}"
            yield f"    {moment['category']}, normal:  {moment['normal_sentence']['text']}"
    yield "\nA bank that is tuned on these videos must be judged on others."
