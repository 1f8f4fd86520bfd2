"""A Griffe extension for the API reference."""

from typing import Any

import griffe


class HideAssignments(griffe.Extension):
    """What ``__init__`` assigns to an attribute is source code, and no default that a reader could use."""

    def on_attribute_instance(self, *, attr: griffe.Attribute, **_: Any) -> None:
        if attr.labels == {"instance-attribute"}:
            attr.value = None
