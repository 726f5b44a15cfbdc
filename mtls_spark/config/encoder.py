"""Settings for the sentence encoder."""

from dataclasses import dataclass

from mtls_spark.config.declare import setting


@dataclass(frozen=True)
class EncoderConfig:
    """How sentences become vectors."""

    model: str = setting("Xenova/all-MiniLM-L6-v2", "A model's name on huggingface.co, or a folder.")
    languages: str = setting(
        "auto",
        "The languages to use: codes such as 'en,de', or 'all'. 'auto' is all for a multilingual model, else en.",
    )
