"""XML of any size, an element at a time."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lxml import etree
from w3lib.encoding import html_body_declared_encoding

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import streams
from mtls_spark.formats.record import Unreadable

# Feeds hold bare ampersands and HTML's entities, which XML forbids. They pass the parser in this disguise.
_AMPERSAND = "\U0010fffd"
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_FORBIDDEN = re.compile(
    "[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:[0-8]|1[124-9]|2[0-9]|3[01]|x0*(?:[0-8bcef]|1.));", re.I
)
_TAG_BYTES = 64  # what a tag counts for against the limit on a record, as it takes far more memory than its letters


def elements(stream: io.BufferedReader, names: tuple[str, ...], config: InputConfig) -> Iterator[Any]:
    """Yield the elements of these names, in any namespace. Each lasts until the next."""
    declared = html_body_declared_encoding(stream.peek(1024)[:1024])
    config = replace(config, encoding=declared) if declared and declared != "utf-8" else config
    parser = etree.XMLPullParser(tag=[f"{{*}}{name}" for name in names], encoding="utf-8", resolve_entities=False)
    held, fault = 0, None
    for number, chunk in enumerate(streams.text_chunks(stream, config)):
        if "<!ENTITY" in chunk and not number:
            raise Unreadable("unsupported format: XML that defines entities, which can expand without a bound")
        held += len(chunk) + _TAG_BYTES * chunk.count("<")
        if held > streams.record_limit(config):
            raise Unreadable(streams.too_large(config))
        chunk = _BARE_AMPERSAND.sub(_AMPERSAND, _FORBIDDEN.sub(" ", chunk))
        try:
            parser.feed((chunk if number else chunk.lstrip()).encode())
        except etree.XMLSyntaxError as error:
            fault = error
        element = None
        for _, element in parser.read_events():
            yield element
        if fault:
            deep = "depth" in fault.msg
            raise Unreadable("nested too deeply: over 256 levels of XML" if deep else f"invalid XML: {fault.msg}")
        if element is not None:
            held = 0
            for kept in (element, *element.iterancestors())[:-1]:
                del kept.getparent()[: kept.getparent().index(kept)]
    try:
        parser.close()
    except etree.XMLSyntaxError as error:
        raise Unreadable(f"truncated file: the XML ends early ({error.msg})") from None


def text_in(element: Any) -> str:
    """Return an element's text, with any markup in it."""
    for inner in element.iterdescendants("{*}*"):
        inner.tag = name_of(inner)
    markup = [etree.tostring(child, encoding="unicode") for child in element]
    return restored("".join([element.text or "", *markup]))


def restored(text: str) -> str:
    """Take the disguise off a text or an attribute's value."""
    return text.replace(_AMPERSAND, "&")


def name_of(element: Any) -> str:
    return element.tag.rpartition("}")[2].rpartition(":")[2]
