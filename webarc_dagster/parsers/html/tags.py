"""Groups of HTML tag names."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


HEADINGS = word_set("h1 h2 h3 h4 h5 h6")
INLINE = word_set(
    "a abbr acronym b bdi bdo big br cite code data del dfn em font i img ins kbd label mark math"
    " nobr output picture q rb ruby s samp small source span strike strong sub sup time tt u var"
    " wbr"
)
BLOCKS = HEADINGS | word_set(
    "address article aside blockquote body button caption center dd details dialog dir div dl dt"
    " fieldset figcaption figure footer form header hgroup hr legend li main menu nav noscript ol"
    " option p pre section summary table tbody td tfoot th thead tr ul"
)
GROUPS = word_set("div section")
PREFORMATTED = word_set("pre xmp listing plaintext")
NON_TEXT = word_set(
    "script style template svg iframe object embed canvas video audio map select datalist textarea"
    " input link meta title noembed noframes rt rp"
)
