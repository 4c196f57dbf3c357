"""Tags that a mapping's notes and comments keep on record, so that they are not used again."""

import re

from webarc_dagster.mapping.lines import tags_in

_FENCED = re.compile(r"^ *+(`{3,}+|~{3,}+).*?(?:^ *+\1|\Z)", re.MULTILINE | re.DOTALL)
_RECORD = re.compile(
    r"^(?:[ >#*+~|-]|<!--)*+web:.*"
    r"|^.*\b(?:retired|removed|deleted|dropped|withdrawn|obsolete|reserved)\b.*",
    re.MULTILINE | re.IGNORECASE,
)


def tags_on_record(mapping: str) -> list[str]:
    """On a line that starts with a tag or says that it is retired. Any other may be an example."""
    return tags_in("\n".join(_RECORD.findall(_FENCED.sub("", mapping))))
