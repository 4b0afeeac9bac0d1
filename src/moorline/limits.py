"""These are the limits that docs/limits.md states. Sizes are UTF-8 bytes unless named otherwise."""

INJECTED_BYTES = 9_500  # Claude Code and Codex both mangle hook text above 10,000
CARD_BYTES = 16_384  # both parts together
CARD_BESIDE_SUMMARY_BYTES = 10_000  # both parts, where the second leaves out what the summary says
SMALLEST_CARD_BYTES = 2_500  # below this, the fixed text leaves no room for history
BRIEF_BYTES = 3_000
NOTE_BYTES = 16_384
REPLY_BYTES = 16_384
# A head and tail of 4,000 characters would lose a quarter of the definitions needed later.
EVENT_BYTES = 64 * 1024
LINE_BYTES = 32 * 1024 * 1024  # room for a message with several inline images
PAYLOAD_BYTES = 1024 * 1024
FILE_BYTES = 64 * 1024 * 1024  # anything parsed whole: an export, a single-JSON transcript
MODEL_REPLY_BYTES = 8 * 1024 * 1024
QUERY_CHARS = 2_000
NAME_CHARS = 200
CHECK_CHARS = 200_000
CHECK_BYTES = CHECK_CHARS * 4  # the most that so many characters take in UTF-8
NAMES_PER_CALL = 100
HITS = 100
DREAM_SESSIONS = 100

NEVER = float("inf")  # as a deadline
LIVE_SECONDS = 600  # a session written this recently may still be running
CATCH_UP_SECONDS = 3.0  # how long a hook or an MCP read spends on unread history
SUMMARY_WAIT_SECONDS = 10.0  # the summary follows the slowest hook, which may be another plugin's
FIRST_PROMPT_WAIT_SECONDS = 5.0  # after a clear; a continuation's prompt comes at once
STUDY_SECONDS = 2.0  # how long a startup hook then studies new sessions for the brief
HOOK_LOCK_SECONDS = 1.0
LOCK_SECONDS = 30.0
FILE_SCAN_SECONDS = 1.0
CHECK_SECONDS = 2.0
RELAY_SECONDS = 10.0

# Scrubbing rewrites the whole file. Above this size it would use up a hook's time.
QUICK_TO_SCRUB_BYTES = 32 * 1024 * 1024
