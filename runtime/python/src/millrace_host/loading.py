"""Finding a processor's class, and importing it with its dependencies."""

import ast
import importlib.util
import inspect
import re
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

from millrace_host.dependencies import install
from millrace_host.reporting import ProcessorError, Unavailable
from nifiapi._processor import Processor


def load(path: Path, name: str, packages: Path | None) -> type[Processor]:
    """Return the class called name, or the only processor if name is empty.

    Its dependencies are installed under packages, unless that is None.
    """
    if not path.exists():
        raise Unavailable(f"{path} does not exist")
    file = _find_file(path, name) if path.is_dir() else path
    tree = ast.parse(file.read_bytes(), file)
    if packages:
        sys.path.insert(1, str(install(_requirements(tree, file), packages)))
    # Last, so that a neighbour named like a standard module does not replace it.
    sys.path += {str(file.parent): None, str(path if path.is_dir() else file.parent): None}

    loader = SourceFileLoader(file.stem, str(file))
    spec = importlib.util.spec_from_file_location(file.stem, file, loader=loader)
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(file.stem, module)
    loader.exec_module(module)

    classes = {
        key: value
        for key, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, Processor) and value.__module__ == module.__name__
    }
    return _choose(classes, name, file)


def _find_file(folder: Path, name: str) -> Path:
    # By text, so that a file with a syntax error is found, and its error reported.
    declares = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*class\s+" + re.escape(name.encode()) + rb"\b", re.MULTILINE)
    files = sorted(folder.rglob("*.py"), key=lambda file: (len(file.parts), file.stem != name, file))
    # A mounted ConfigMap holds each file a second time, in a hidden folder.
    files = [file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts)]
    found = files[0] if len(files) == 1 else next((file for file in files if declares.search(file.read_bytes())), None)
    if found is None:
        raise ProcessorError(f"none of the package's {len(files)} .py files has a class {name}; correct type")
    return found


def _choose(classes: dict[str, type[Processor]], name: str, file: Path) -> type[Processor]:
    if name in classes:
        return classes[name]
    if not classes:
        raise ProcessorError(f"{file.name} has no subclass of FlowFileTransform, RecordTransform or FlowFileSource")
    if name:
        raise ProcessorError(f"{file.name} has no processor {name}; it has {', '.join(classes)}")
    usable = [cls for cls in classes.values() if not inspect.isabstract(cls)] or list(classes.values())
    if len(usable) > 1:
        raise ProcessorError(f"{file.name} has several processors; name one of {', '.join(classes)} as FILE:CLASS")
    return usable[0]


def _requirements(tree: ast.Module, file: Path) -> list[str]:
    """Return lines for pip. They come from the source, which cannot be imported without them."""
    listing = file.with_name("requirements.txt")
    lines = listing.read_text("utf-8-sig").splitlines() if listing.is_file() else []
    for details in ast.walk(tree):
        if not isinstance(details, ast.ClassDef) or details.name != "ProcessorDetails":
            continue
        for statement in details.body:
            match statement:
                case (
                    ast.Assign(targets=[ast.Name(id="dependencies")], value=value)
                    | ast.AnnAssign(target=ast.Name(id="dependencies"), value=ast.expr() as value)
                ):
                    try:
                        lines += ast.literal_eval(value)
                    except ValueError:
                        raise ProcessorError(
                            f"{file.name}, line {value.lineno}: dependencies must be a plain list of strings"
                        ) from None
    return lines
