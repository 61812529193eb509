//! What a new notebook holds.

pub const TEMPLATES: [(&str, &str); 14] = [
    (
        "task.md",
        "# Task\n\n## Goal\n\n<!-- What is being built, in a sentence. -->\n\n## Why\n\n## Done looks like\n\n## Constraints\n",
    ),
    ("progress.md", "# Progress\n\n## Done\n\n## In flight\n\n## Blocked\n\n## Next\n"),
    ("decisions.md", "# Decisions\n\n<!-- handoff decide CHOICE [--because REASON] [--alt OTHER...] -->\n"),
    ("attempts.md", "# Attempts\n\n<!-- handoff attempt WHAT [--error OUTPUT] [--fix WHAT_WORKED] -->\n"),
    ("corrections.md", "# Corrections\n\n<!-- handoff correct WHAT_THE_AGENT_DID --user-said WORDS [--lesson RULE] -->\n"),
    ("identity.md", "# Identity\n\n<!-- Who you are and how you like to work. Kept out of git. -->\n"),
    (
        "environment.md",
        "# Environment\n\n<!-- `handoff save` rewrites the Auto section. Kept out of git. -->\n\n## Auto\n\n## Human notes\n",
    ),
    ("codebase-map.md", "# Codebase Map\n\n<!-- The few places that a newcomer must know. -->\n"),
    ("open-loops.md", "# Open Loops\n\n<!-- Questions and loose ends, as a list. -->\n"),
    ("references.md", "# References\n\n<!-- Links, tickets and documents. -->\n"),
    (
        "HANDOFF.md",
        "# HANDOFF\n\nThis folder is the project's notebook. `handoff prime` prints it together with what the latest sessions show.\n\n\
         Without that command, read `task.md` and `progress.md` first. Then read `corrections.md` for what the user has\n\
         ruled out, `attempts.md` for what has failed, and `decisions.md` for what is settled. Any file may be edited by hand.\n",
    ),
    ("files.json", "{\n  \"generatedAt\": null,\n  \"files\": []\n}\n"),
    ("transcript.jsonl", ""),
    ("tool-history.jsonl", ""),
];
