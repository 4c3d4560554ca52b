"""The zip of XML parts that Word, Excel and PowerPoint share."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from lxml import etree

from ragward.common.errors import InvalidInputError, TooLargeError
from ragward.ingestion.content import PurviewLabel
from ragward.ingestion.readers import purview
from ragward.ingestion.readers.file import File
from ragward.ingestion.readers.outline import Outline, raised

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_MAX_EXPANSION = 10  # times the largest file allowed


class Package:
    def __init__(self, file: File) -> None:
        if file.data.startswith(_COMPOUND_FILE):
            if "EncryptedPackage".encode("utf-16-le") in file.data:
                raise InvalidInputError("encrypted. Save a copy without the password or rights protection.")
            raise InvalidInputError(f"in the format of Office 97-2003. Open it and save it as {file.suffix}.")
        self._zip = zipfile.ZipFile(io.BytesIO(file.data))
        self._names = {name.lower().replace("\\", "/"): name for name in self._zip.namelist()}
        most = file.settings.max_file_mb * _MAX_EXPANSION
        if sum(entry.file_size for entry in self._zip.infolist()) > most * 2**20:
            raise TooLargeError(f"unpacks to more than {most} MB. Split it.")
        self.main = self.related("", "officeDocument")[0]

    def bytes_of(self, part: str) -> bytes:
        return self._zip.read(self._names[part.lower()])

    def xml(self, part: str) -> Any:
        """The part without namespaces, which differ between strict and transitional files."""
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        try:
            root = etree.fromstring(self.bytes_of(part), parser)
        except etree.XMLSyntaxError as error:
            if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
                raise MemoryError from None
            raise
        etree.strip_elements(root, etree.Entity, with_tail=False)
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            for name, value in element.items():
                if name[0] == "{":
                    prefix = "r" if "relationships}" in name else ""
                    element.set(prefix + name.rpartition("}")[2], value)
        # A fallback repeats its sibling for old programs.
        for fallback in root.xpath("//AlternateContent[Choice//t]/Fallback"):
            fallback.getparent().remove(fallback)
        return root

    def links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and target of each link from a part to another in the file, by the link's id."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        links = {}
        for link in self.xml(listing) if listing.lower() in self._names else ():
            target = posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/")
            if target.lower() in self._names:
                links[link.get("Id")] = (link.get("Type", "").rpartition("/")[2], target)
        return links

    def related(self, part: str, *kinds: str) -> list[str]:
        return sorted({target for kind, target in self.links(part).values() if kind in kinds})

    def related_xml(self, part: str, *kinds: str) -> Iterator[Any]:
        return map(self.xml, self.related(part, *kinds))

    def labels(self) -> tuple[PurviewLabel, ...]:
        found: list[PurviewLabel] = []
        for part in {"docprops/custom.xml", *self.related("", "custom-properties")}:
            if part.lower() in self._names:
                found += purview.from_properties(
                    (item.get("name", ""), all_text(item)) for item in self.xml(part)
                )
        for part in {"docmetadata/labelinfo.xml", *self.related("", "classificationlabels")}:
            for label in self.xml(part).iter("label") if part.lower() in self._names else ():
                if purview.is_on(label.get("enabled", "1")) and not purview.is_on(label.get("removed", "0")):
                    found.append(PurviewLabel(label.get("id", "").strip("{}").lower()))
        return purview.distinct(found)

    def add_graphics(self, outline: Outline, part: str) -> None:
        """The data of a part's charts, and the words in its diagrams."""
        for chart in self.related_xml(part, "chart"):
            outline.paragraph("\n".join(drawn_lines(chart)))
            columns = [
                (all_text(series, "tx//v"), _points(series, "cat"), _points(series, "val"))
                for series in chart.iter("ser")
            ]
            categories = {index: name for _, names, _ in columns for index, name in names.items()}
            rows = [[name, *(values.get(n, "") for *_, values in columns)] for n, name in categories.items()]
            outline.table([["Category", *(name or "Value" for name, *_ in columns)], *rows] if rows else [])
        for diagram in self.related_xml(part, "diagramData"):
            for line in drawn_lines(diagram):
                outline.item(line)


def all_text(element: Any, path: str = ".") -> str:
    return "".join(text for found in element.xpath(path) for text in found.itertext())


def drawn_line(paragraph: Any) -> str:
    return "".join(" " if node.tag == "br" else _drawn_text(node) for node in paragraph.iter("t", "br"))


def _drawn_text(node: Any) -> str:
    text: str = node.text or ""
    return raised(text) if node.xpath("../rPr[@baseline > 0]") else text


def drawn_lines(element: Any) -> list[str]:
    """The paragraphs of a shape, chart or diagram."""
    return [line for line in map(drawn_line, element.iter("p")) if line.strip()]


def _points(series: Any, axis: str) -> dict[str, str]:
    return {point.get("idx"): all_text(point) for point in series.findall(f"{axis}//pt")}
