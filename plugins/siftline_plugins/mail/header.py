"""Finds the end of a header, the fields that describe the content, and those to learn from."""

import numpy as np

from siftline.plugin import Bytes, byte_class, copy_words, field_end, inline, kernel
from siftline_plugins.trie import ROOT, VALUE, Trie, build_trie, numbered

MAX_FIELD_BYTES = 512
"""How much of one field is learned from."""
MAX_VALUE_BYTES = 2048
"""How much of the subject, or of a field that describes the content, is read."""
# 7-bit charsets switch with an escape, so that is no blank.
_BLANK = byte_class(rb"[\0-\x1a\x1c- ]")

UNKNOWN, ADDED, USUAL, RECEIVED, SUBJECT, TYPE, ENCODING, DISPOSITION = range(8)
NAMES = build_trie(
    numbered(
        {
            SUBJECT: "subject",
            TYPE: "content-type",
            ENCODING: "content-transfer-encoding",
            DISPOSITION: "content-disposition",
            RECEIVED: "received",
            USUAL: """from to cc date sender reply-to message-id mime-version in-reply-to references
                list-* x-mailer user-agent dkim-signature""",
            ADDED: """
                return-path delivered-to delivery-date envelope-* apparently-to original-recipient
                x-original-to x-orig-to x-envelope-* x-deliver* x-resolved-to x-rcpt-to x-mail-from
                x-apparently-to x-sieve* x-received x-from-line x-from_ x-fetchmail* x-getmail*
                x-procmail* x-dovecot* x-cyrus* x-zimbra* x-local-* x-mdaemon-* x-return-path

                status lines content-length x-status x-keywords x-label x-uid* x-imap* x-mozilla-*
                x-account-key x-identity-key x-evolution* x-gmail-* x-gm-thrid x-gm-labels
                x-gm-msgid x-gm-features x-kmail-* x-gnus-* xref x-tuid x-offlineimap* x-folder
                x-apple-content-length x-apple-movetofolder x-apple-action x-icloud-* x-pm-*

                authentication-results* received-spf arc-* x-authentication-results x-dkim*
                x-dmarc* x-spf* dkim-filter dmarc-filter x-greylist* x-policyd* x-postgrey*

                x-siftline* x-bogosity x-crm114* x-amavis* x-barracuda* x-asg-* x-brightmail*
                x-proofpoint* x-mimecast* x-ironport* ironport-* x-forefront* x-sophos* x-sea-*
                x-ms-exchange-organization-* x-ms-exchange-transport-* x-ms-exchange-processed*
                x-message-delivery x-message-info x-message-status x-sid-* x-tm-* x-tmase* x-kse-*
                x-klms-* x-cmae* x-cnfs* x-cloudmark* x-vade* x-vr-* x-assp* x-pmx* x-pyzor*
                x-razor* x-dcc* x-canit* x-mimedefang* x-fortimail* x-feas-* x-eset* x-avast* x-avg*
                x-bitdefender* x-clam* x-halon* x-mailcontrol* x-yahoofilteredbulk x-ymailisg
                x-text-classification x-popfile* x-hashcash-status x-migadu-* x-mailcow*""",
        }
    )
)
# Filters are too many to list, but most of their fields have one of these in the name.
FILTER_WORDS = build_trie(
    numbered(
        {
            ADDED: """spam* junk* virus* scan* phish* malware* bayes* filter* milter* quarantin*
                verdict* score* classif* blacklist* whitelist* blocklist* dnsbl* rbl* suspici*"""
        }
    )
)

FROM, BY, WITH, LOCAL_PROTOCOL, LOCAL_HOST, ADDRESS_TAG = range(1, 7)
HOP_WORDS = build_trie(
    numbered(
        {
            FROM: "from",
            BY: "by",
            WITH: "with",
            LOCAL_PROTOCOL: "lmtp* utf8lmtp* local imap* pop* mapi*",
            LOCAL_HOST: "localhost* unix 127.* 10.* 192.168.* ::1 ::ffff:127.* fe80:* "
            + " ".join(f"172.{block}.*" for block in range(16, 32)),
            ADDRESS_TAG: "ipv6:",
        }
    )
)


Header = tuple[bytes, bytes, bytes, int]
"""The fields to learn from, those that describe the content, the subject, and where the body
starts. Each field is one line."""


def read_header(raw: bytes, start: int, end: int, room: int) -> Header:
    """Keeps about `room` bytes of fields to learn from.

    Lines that are no fields are skipped if a known field follows them; otherwise they begin the
    body.
    """
    out, learned, subject, body = _scan(raw, start, end, room, NAMES, FILTER_WORDS, HOP_WORDS)
    lines = out.tobytes()
    return (
        lines[:learned],
        lines[learned:subject],
        lines[subject + len(b"Subject:") : -1].lstrip(),
        body,
    )


@inline
def _is_network_hop(value: Bytes, words: Trie) -> bool:
    """Whether a Received field tells of a transfer from another network."""
    state, clause, length, dots, colons, letters = ROOT, 0, 0, 0, 0, 0
    public = local = False
    for byte in value:
        letter = 97 <= byte | 32 <= 122
        if letter or 48 <= byte <= 58 or byte == 45 or byte == 46:
            state = words[state, byte]
            length, letters = length + 1, letters + letter
            dots, colons = dots + (byte == 46), colons + (byte == 58)
            if words[state, VALUE] == ADDRESS_TAG:
                state = ROOT
            continue
        if length == 0:
            if byte == 40 and clause == 0:  # "(from user@host)" or "(qmail invoked)"
                return False
            continue
        word = words[state, VALUE]
        if (clause == 0 and word != FROM) or (clause == WITH and word == LOCAL_PROTOCOL):
            return False
        if clause == 0 or word in (BY, WITH):
            clause = word
        elif clause == WITH:
            clause = BY
        elif clause == FROM:
            local |= word == LOCAL_HOST
            public |= word != LOCAL_HOST and ((dots == 3 and letters == 0) or colons > 2)
        state, length, dots, colons, letters = ROOT, 0, 0, 0, 0
    return public or not local


@inline
def _names_a_filter(raw: bytes, start: int, end: int, words: Trie) -> bool:
    for first in range(start, end):
        state, at = ROOT, first
        while state and at < end:
            state = words[state, raw[at]]
            at += 1
            if words[state, VALUE]:
                return True
    return False


@inline
def _unfold(raw: bytes, start: int, end: int, out: Bytes, size: int, most: int) -> int:
    """Write a field as one line with single spaces. Returns where the line ends."""
    size = copy_words(raw, start, end, _BLANK, out, size, size + most)
    size -= int(out[size - 1] == 32)
    out[size] = 10
    return size + 1


@kernel
def _scan(
    raw: bytes, at: int, end: int, room: int, names: Trie, filter_words: Trie, hop_words: Trie
) -> tuple[Bytes, int, int, int]:
    out = np.empty(min(end - at, room) + MAX_FIELD_BYTES + 4 * MAX_VALUE_BYTES + 200, np.uint8)
    firsts = np.zeros((DISPOSITION + 1, 4), np.int64)  # spans of each kind's name and value
    size, stray, size_at_stray, left_home = 0, -1, 0, False
    while at < end:
        line, state = at, ROOT
        while at < end and raw[at] == 13:
            at += 1
        if at == end or raw[at] == 10:
            at = min(at + 1, end)
            break
        while at < end and 32 < raw[at] < 127 and raw[at] != 58:
            state = names[state, raw[at]]
            at += 1
        name_end, kind = at, names[state, VALUE]
        while at < end and (raw[at] == 32 or raw[at] == 9):
            at += 1
        is_field = line < name_end and at < end and raw[at] == 58
        colon, at = at, field_end(raw, at, end)
        is_boundary = line + 1 < end and raw[line] == 45 and raw[line + 1] == 45
        if stray < 0 and (is_boundary or not is_field):
            stray, size_at_stray = line, size
        if is_boundary and firsts[TYPE, 1]:
            break
        if not is_field:
            continue
        if kind != UNKNOWN or (raw[line] | 32 == 120 and raw[line + 1] == 45):
            stray = -1
        if kind >= SUBJECT and not firsts[kind, 1]:
            firsts[kind, 0], firsts[kind, 1] = line, name_end
            firsts[kind, 2], firsts[kind, 3] = colon, at
        if size >= room or kind in (ADDED, SUBJECT):
            continue
        if kind == UNKNOWN and _names_a_filter(raw, line, name_end, filter_words):
            continue
        written = _unfold(raw, line, at, out, size, MAX_FIELD_BYTES)
        if kind == RECEIVED and not left_home:
            # Delivery adds its hops on top. Local ones further down are the sender's.
            left_home = _is_network_hop(out[min(size + 9, written) : written], hop_words)
            if not left_home:
                continue
        size = written
    if stray >= 0:
        at, size = stray, size_at_stray
    learned = subject = size
    for kind in (TYPE, ENCODING, DISPOSITION, SUBJECT):
        subject = size
        if firsts[kind, 1]:  # without any blanks before the colon
            size = _unfold(raw, firsts[kind, 0], firsts[kind, 1], out, size, MAX_FIELD_BYTES) - 1
            size = _unfold(raw, firsts[kind, 2], firsts[kind, 3], out, size, MAX_VALUE_BYTES)
    return out[:size], learned, subject, at
