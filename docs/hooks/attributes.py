"""A Griffe extension for the API reference."""

from typing import Any

import griffe


class HideAssignments(griffe.Extension):
    """What ``__init__`` assigns to an attribute is source code, as is a ``field(...)``, and no help to a reader."""

    def on_attribute_instance(self, *, attr: griffe.Attribute, **_: Any) -> None:
        if attr.labels == {"instance-attribute"} or str(attr.value).startswith("field("):
            attr.value = None
