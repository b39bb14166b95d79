"""XML that can neither expand entities nor name other files."""

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from foa_pgm.errors import InputError

from ..files import check_size


def read_xml(path: Path) -> Element:
    try:
        check_size(path)
        return ElementTree.parse(path).getroot()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except DefusedXmlException:
        raise InputError(f"{path} declares XML entities, which are not read; remove them") from None
    except (ParseError, LookupError) as error:
        raise InputError(f"{path} is not whole XML ({error}); save it again") from None
