"""ELAN's EAF. pympi, the usual library, fails on files that name no schema."""

import json
import mimetypes
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.data.timeline import MAX_HOURS
from foa_pgm.errors import InputError, warn

from ..media import Recording
from .tiers import AS_DECODED, COLUMNS, as_tiers, tier_names, tiers_of
from .xml_file import read_xml

# The header's property that holds the meeting's time at ELAN's zero, and the tiers as decoded.
_OURS, _VERSION = "foa_pgm", 1
_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_UNDETERMINED = {
    "LANG_ID": "und",
    "LANG_DEF": "http://cdb.iso.org/lg/CDB-00130975-001",  # ELAN drops a language without one.
    "LANG_LABEL": "undetermined (und)",
}


def read_elan(path: Path) -> pd.DataFrame:
    """A table of tiers, in seconds of the first linked recording."""
    root = read_xml(path)
    try:
        rows = _annotations(root)
        declared = {one.attrib["TIER_ID"]: one.get("PARTICIPANT", "") for one in root.iter("TIER")}
        media = root.find("HEADER/MEDIA_DESCRIPTOR")
        zero = 0 if media is None else float(media.get("TIME_ORIGIN", 0)) / 1000
        if ours := root.findtext(f"HEADER/PROPERTY[@NAME='{_OURS}']"):
            stored = json.loads(ours)
            rows, zero = [*rows, *map(tuple, stored["tiers"])], float(stored["zero"])
        tiers = as_tiers(rows, declared)
        tiers[["start", "end"]] = tiers[["start", "end"]] / 1000 + zero
    except (KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path} is a damaged ELAN file (at {error}); save it from ELAN") from None
    if unaligned := int((lost := tiers[["start", "end"]].isna().any(axis=1)).sum()):
        warn(f"{path}: leaving out {unaligned} annotations that are not aligned to any time")
    return tiers[~lost]


def _annotations(root: Element) -> list[tuple]:
    slots = {
        slot.attrib["TIME_SLOT_ID"]: float(slot.get("TIME_VALUE", "nan"))
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT")
    }
    rows, spans = [], {}
    for tier in root.iterfind("TIER"):
        aligned = tier.findall("ANNOTATION/ALIGNABLE_ANNOTATION")
        ends = [[one.attrib[f"TIME_SLOT_REF{i}"] for i in (1, 2)] for one in aligned]
        _interpolate(ends, slots)
        for one, (start, end) in zip(aligned, ends):
            rows.append((tier, one, span := (slots[start], slots[end])))
            spans[one.get("ANNOTATION_ID")] = span

    # An annotation that refers to another shares that one's time with its siblings.
    pending = [(t, one) for t in root.iterfind("TIER") for one in t.iterfind("*/REF_ANNOTATION")]
    while pending:
        families: dict[tuple, list[Element]] = {}
        for tier, one in pending:
            if (parent := one.get("ANNOTATION_REF")) in spans:
                families.setdefault((tier, parent), []).append(one)
        if not families:
            raise KeyError(pending[0][1].get("ANNOTATION_REF"))
        pending = [(tier, one) for tier, one in pending if one.get("ANNOTATION_REF") not in spans]
        for (tier, parent), family in families.items():
            cuts = np.linspace(*spans[parent], len(family) + 1)
            for one, span in zip(family, pairwise(cuts)):
                rows.append((tier, one, span))
                spans[one.get("ANNOTATION_ID")] = span
    return [
        (tier.attrib["TIER_ID"], tier.get("PARTICIPANT", ""), *span, text.strip())
        for tier, one, span in rows
        for text in [one.findtext("ANNOTATION_VALUE", "")]
    ]


def _interpolate(ends: list[list[str]], slots: dict[str, float]) -> None:
    """Spread the slots without a time evenly along each chain of annotations."""
    following = {start: end for start, end in ends if np.isnan(slots[start])}
    for start, end in ends:
        chain = [start, end]
        while not np.isnan(slots[start]) and chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        if len(chain) > 2 and not np.isnan(slots[chain[-1]]):
            slots.update(zip(chain, np.linspace(slots[start], slots[chain[-1]], len(chain))))


def write_elan(
    focus: xr.Dataset, path: Path, media: Sequence[Recording], plan: pd.DataFrame | None = None
) -> None:
    """The paths of `media` start from the folder in which the file will be kept.

    Args:
        plan: start, end and person of empty annotations, to write in place of the model's answers.
    """
    if plan is None:
        tiers, names = tiers_of(focus), tier_names(focus)
    else:
        tiers, names = plan.assign(tier=plan["person"], text=""), list(focus["person"].values)
    start = float(focus["time"][0])
    zero = max((one.offset for one in media), default=0 if 0 <= start < MAX_HOURS * 3600 else start)
    tiers = tiers.assign(participant="")[COLUMNS]
    tiers[["start", "end"]] = (1000 * (tiers[["start", "end"]] - zero)).round().clip(0).astype(int)
    tiers = tiers.query("end > start")
    is_copy = tiers["tier"].str.startswith(AS_DECODED)
    stored = {"version": _VERSION, "zero": zero, "tiers": tiers[is_copy].to_numpy().tolist()}
    tiers = tiers[~is_copy].reset_index(drop=True)

    date = datetime.fromtimestamp(0, UTC).isoformat()  # So that a rerun writes the same file.
    root = Element(
        "ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR=_OURS, DATE=date, FORMAT="3.0", VERSION="3.0"
    )
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    for one in media:
        SubElement(
            header,
            "MEDIA_DESCRIPTOR",
            # ELAN finds no file there, and goes on to the relative path. It does not decode %20.
            MEDIA_URL=f"file:///{one.path.name}",
            RELATIVE_MEDIA_URL=f"./{one.path.as_posix()}",
            MIME_TYPE=mimetypes.guess_type(one.path)[0] or "video/*",
            TIME_ORIGIN=str(round(1000 * (zero - one.offset))),
        )
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(tiers))
    SubElement(header, "PROPERTY", NAME=_OURS).text = json.dumps(stored, separators=(",", ":"))
    _add_tiers(root, tiers, names, focus)
    _add_types(root, list(focus["candidate"].values))
    indent(root)
    ElementTree(root).write(path, "UTF-8", xml_declaration=True)


def _add_tiers(root: Element, tiers: pd.DataFrame, names: list[str], focus: xr.Dataset) -> None:
    times, order = tiers[["start", "end"]].to_numpy().ravel(), SubElement(root, "TIME_ORDER")
    for number, time in enumerate(np.sort(times), start=1):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time))
    slots = 1 + times.argsort(kind="stable").argsort().reshape(-1, 2)
    entries = {name: f"target{i}" for i, name in enumerate(focus["candidate"].values)}
    for name in names:
        is_person = name in entries
        tier = SubElement(
            root, "TIER", TIER_ID=name, LINGUISTIC_TYPE_REF="focus" if is_person else "note"
        )
        tier.attrib |= {"PARTICIPANT": name} if is_person else {}
        for row, text in tiers.loc[tiers["tier"] == name, "text"].items():
            ends = {f"TIME_SLOT_REF{i}": f"ts{slot}" for i, slot in enumerate(slots[row], start=1)}
            one = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", ends)
            one.attrib |= {"ANNOTATION_ID": f"a{row + 1}"}
            one.attrib |= {"CVE_REF": entries[text]} if is_person and text else {}
            SubElement(one, "ANNOTATION_VALUE").text = text


def _add_types(root: Element, candidates: list[str]) -> None:
    alignable = {"TIME_ALIGNABLE": "true", "GRAPHIC_REFERENCES": "false"}
    vocabulary = {"LINGUISTIC_TYPE_ID": "focus", "CONTROLLED_VOCABULARY_REF": "targets"}
    SubElement(root, "LINGUISTIC_TYPE", alignable | vocabulary)
    SubElement(root, "LINGUISTIC_TYPE", alignable, LINGUISTIC_TYPE_ID="note")
    SubElement(root, "LANGUAGE", _UNDETERMINED)
    targets = SubElement(root, "CONTROLLED_VOCABULARY", CV_ID="targets")
    # The schema makes this optional, but ELAN takes a vocabulary's languages from it.
    SubElement(targets, "DESCRIPTION", LANG_REF="und").text = "What can be looked at"
    for number, name in enumerate(candidates):
        entry = SubElement(targets, "CV_ENTRY_ML", CVE_ID=f"target{number}")
        SubElement(entry, "CVE_VALUE", LANG_REF="und").text = str(name)
