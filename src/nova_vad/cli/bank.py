"""`nova-vad bank`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from nova_vad.cli.options import Pretrained
from nova_vad.resources import CPU_MODEL, DEFAULT_MODEL

app = Typer(help="Work with prompt banks.", no_args_is_help=True)


@app.command()
def check(
    file: Annotated[Path, Argument(metavar="FILE", help="The bank file.")],
    model: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help=f"The encoder. Default: {DEFAULT_MODEL} with a usable GPU, else {CPU_MODEL}.",
        ),
    ] = None,
    pretrained: Pretrained = None,
    threshold: Annotated[
        float | None,
        Option(
            metavar="X",
            help=f"The ambiguity threshold θ. Default: 0.70 for {DEFAULT_MODEL}; with other "
            "encoders, a sentence is judged against the rest of its category.",
        ),
    ] = None,
) -> None:
    """List ambiguous, truncated and duplicate sentences, and confusing actions. Needs no LLM."""
    from nova_vad.banks.bank import read_bank
    from nova_vad.banks.check import check_bank
    from nova_vad.encoder.gpus import has_usable_gpu
    from nova_vad.encoder.sentences import SentenceEncoder
    from nova_vad.encoder.weights import fetch_weights
    from nova_vad.settings import EncoderSettings, Method
    from nova_vad.utils.yaml_files import validate

    bank = read_bank(file)
    method = validate(Method, {"ambiguity_threshold": threshold}, "The request")
    # Without --model, --pretrained is a tag or checkpoint of the paper's encoder.
    model_name = model or (DEFAULT_MODEL if pretrained or has_usable_gpu() else CPU_MODEL)
    print(
        f"Encoder: {model_name}" + ("" if model else " (choose another with --model)"), end="\n\n"
    )
    weights = fetch_weights(EncoderSettings(model=model_name, pretrained=pretrained))
    print(check_bank(bank, SentenceEncoder(weights), method))
