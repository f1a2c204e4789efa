"""A Griffe extension that shows the examples in docstrings as code, not as quotations."""

import re

import griffe


class Fence(griffe.Extension):
    """Put a code fence around each run of lines that starts with a prompt."""

    def on_instance(self, *, obj, **_):
        """Rewrite one object's docstring."""
        if obj.docstring:
            text = obj.docstring.value
            obj.docstring.value = re.sub(r"(?m)^>>> .*(\n.+)*", r"```pycon\n\g<0>\n```", text)
