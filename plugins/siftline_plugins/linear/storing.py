"""The shared model as the arrays that a snapshot holds."""

from siftline.plugin import Arrays
from siftline_plugins.linear import lists
from siftline_plugins.linear.shared import Shared


def shared_state(shared: Shared) -> Arrays:
    rows, sizes = shared.table
    arrays: Arrays = {"documents": shared.documents, "total": shared.total}
    arrays["table"] = rows[: sizes[lists.USED]]
    return arrays | ({"sizes": sizes} if lists.is_listed(shared.table) else {})


def stored_table(bits: int, arrays: Arrays) -> lists.Table:
    if "sizes" in arrays:
        return lists.listed_table(bits, arrays["table"], int(arrays["sizes"][lists.SLOTS]))
    if len(arrays["documents"]) > 2:  # format 1 had plain rows for any number of classes
        return lists.from_plain(bits, arrays["table"])
    return lists.plain_table(arrays["table"])
