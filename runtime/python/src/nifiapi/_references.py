"""The things that a property's value may refer to: resources and services."""

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nifiapi.__jvm__ import ArrayList, HashMap, HashSet, Optional
from nifiapi._worker import Worker


class File(str):
    """A path that also has the methods of Java's File."""

    def getPath(self) -> str:
        return str(self)

    toString = getPath

    def getAbsolutePath(self) -> str:
        return os.path.abspath(self)

    def getName(self) -> str:
        return os.path.basename(self)

    def exists(self) -> bool:
        return os.path.exists(self)

    def isDirectory(self) -> bool:
        return os.path.isdir(self)


class InputStream(io.BytesIO):
    def readAllBytes(self) -> bytes:
        return self.read()


@dataclass(frozen=True)
class ResourceReference:
    kind: str
    value: str

    def getResourceType(self) -> str:
        """Return FILE, DIRECTORY, URL or TEXT."""
        return self.kind

    def getLocation(self) -> str | None:
        file = self.asFile()
        return file.getAbsolutePath() if file else self.asURL()

    def asFile(self) -> File | None:
        return File(self.value) if self.kind in ("FILE", "DIRECTORY") else None

    def asURL(self) -> str | None:
        if self.asFile():
            return Path(self.value).absolute().as_uri()
        return self.value if self.kind == "URL" else None

    def isAccessible(self) -> bool:
        return not self.asFile() or os.access(self.value, os.R_OK)

    def read(self) -> InputStream:
        url = self.asURL()
        if url is None:
            return InputStream(self.value.encode())
        from urllib.request import urlopen  # Importing it takes as long as starting Python.

        with urlopen(url) as response:
            return InputStream(response.read())


class ResourceReferences(list[ResourceReference]):
    def asList(self) -> ArrayList:
        return ArrayList(self)

    def asLocations(self) -> ArrayList:
        return ArrayList(filter(None, (resource.getLocation() for resource in self)))

    def asURLs(self) -> ArrayList:
        return ArrayList(filter(None, (resource.asURL() for resource in self)))

    def getCount(self) -> int:
        return len(self)


class Record(HashMap):
    """A record that a lookup service found."""

    def getValue(self, name: str) -> Any:
        return self.get(name)

    def getAsString(self, name: str) -> str | None:
        return None if self.get(name) is None else str(self[name])

    def toMap(self) -> HashMap:
        return HashMap(self)


class LookupService:
    def __init__(self, worker: Worker, property_name: str) -> None:
        self._worker = worker
        self._property = property_name

    def lookup(self, coordinates: Mapping[str, object], context: Mapping[str, str] | None = None) -> Optional[Any]:
        found = self._worker.ask("lookup", property=self._property, coordinates=coordinates, values=context)
        return Optional(Record(found) if isinstance(found, dict) else found)

    def getRequiredKeys(self) -> HashSet:
        return HashSet(self._worker.ask("requiredKeys", property=self._property) or ())
