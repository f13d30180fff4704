"""XML that is read from users' files and written back."""

from io import BytesIO
from typing import Any

from lxml import etree

from kinmt.errors import KinmtError

Element = Any


def parse_xml(content: bytes) -> Any:
    try:
        return etree.parse(BytesIO(content), etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise KinmtError(f"it is not valid XML: {error.msg}. Export it again.") from None


def serialized(tree: Any) -> bytes:
    return etree.tostring(
        tree, encoding="UTF-8", xml_declaration=True, standalone=tree.docinfo.standalone or None
    )


def name_of(element: Element) -> str:
    """Without its namespace. A comment has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def shell_of(element: Element) -> Element:
    """A copy without its content."""
    return element.makeelement(element.tag, element.attrib, element.nsmap)
