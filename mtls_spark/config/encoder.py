"""Settings for the sentence encoder."""

from dataclasses import dataclass

from mtls_spark.config.declare import setting


@dataclass(frozen=True)
class EncoderConfig:
    """How sentences become vectors."""

    model: str = setting(
        "Xenova/all-MiniLM-L6-v2:static",
        "A model's name on huggingface.co, or a folder. The default is int8 ONNX, and needs no torch."
        " Without :static it runs the model's layers too, which is far slower."
        " Any sentence-transformers model works too, with mtls-spark[transformers] installed."
        " A BERT among them needs no torch either if you add :int8 to its name.",
    )
    max_tokens: int = setting(
        64,
        "The model reads this many word pieces of a sentence. Its time grows with them, and few sentences have more.",
        low=8,
        high=512,
    )
    languages: str = setting(
        "auto",
        "The languages to use: codes such as 'en,de', or 'all'. 'auto' is all for a multilingual model, else en.",
    )
