"""XML that can neither expand entities nor name other files."""

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ..errors import InputError

_MAX_BYTES = 2**28


def read_xml(path: Path) -> Element:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {_MAX_BYTES // 2**20} MiB")
        return ElementTree.parse(path).getroot()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except DefusedXmlException:
        raise InputError(f"{path} declares XML entities, which are not read; remove them") from None
    except (ParseError, LookupError) as error:
        raise InputError(f"{path} is not whole XML ({error}); save it again") from None
