-- What version 4 adds. Results are compressed, so the view can no longer be drawn from them.

ALTER TABLE skills ADD COLUMN stamp BLOB;

DROP INDEX IF EXISTS listings;
DROP VIEW IF EXISTS findings;

CREATE TABLE finding_kinds (
    id         INTEGER PRIMARY KEY,
    rule       TEXT NOT NULL,
    category   TEXT NOT NULL,
    severity   TEXT NOT NULL,
    confidence TEXT NOT NULL,
    verdict    TEXT NOT NULL,
    UNIQUE (rule, category, severity, confidence, verdict)
);

CREATE TABLE finding_rows (
    skill       INTEGER NOT NULL,
    number      INTEGER NOT NULL,
    kind        INTEGER NOT NULL,
    message     TEXT NOT NULL,
    -- Whether `file` goes on from the skill's path.
    inside      INTEGER NOT NULL,
    file        TEXT NOT NULL,
    line        INTEGER NOT NULL,
    fingerprint BLOB NOT NULL,
    PRIMARY KEY (skill, number)
) WITHOUT ROWID;

CREATE VIEW findings AS
SELECT path AS skill, rule, category, severity, confidence, finding_kinds.verdict AS verdict, message,
       iif(inside, path || file, file) AS file, line, lower(hex(fingerprint)) AS fingerprint
FROM skills
JOIN finding_rows ON finding_rows.skill = skills.id
JOIN finding_kinds ON finding_kinds.id = kind;
