"""React sends the slow parts of a page last, hidden, with a script that moves each into place."""

from selectolax.lexbor import LexborNode

_MAX_PARTS = 500  # Each costs a walk to the root.


def place_streamed_parts(body: LexborNode) -> None:
    parts = [node for node in body.iter() if (node.id or "").startswith("S:")]
    if not parts:
        return
    slots = {node.id: node for node in body.css("template[id]")}
    for part in parts[:_MAX_PARTS]:
        number = (part.id or "")[2:]
        slot = slots.get(f"B:{number}") or slots.get(f"P:{number}")
        if slot is None or _is_within(slot, part):
            continue
        if slot.id == f"B:{number}":
            _remove_placeholder(slot)
        for child in list(part.iter(include_text=True)):
            slot.insert_before(child, move=True)


def _remove_placeholder(slot: LexborNode) -> None:
    """The "Loading…" that runs from a boundary to its closing comment."""
    placeholder: list[LexborNode] = []
    depth = 0
    node = slot.next
    while node is not None:
        comment = node.comment_content or ""
        depth += -1 if comment == "/$" else comment.startswith("$")
        if depth < 0:
            for part in placeholder:
                part.decompose(recursive=False)
            return
        placeholder.append(node)
        node = node.next


def _is_within(node: LexborNode | None, outer: LexborNode) -> bool:
    while node is not None and node.mem_id != outer.mem_id:
        node = node.parent
    return node is not None
