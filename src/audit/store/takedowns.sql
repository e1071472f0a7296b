-- What version 3 adds.

CREATE TABLE takedowns (
    id          INTEGER PRIMARY KEY,
    path        TEXT NOT NULL,
    digest      TEXT NOT NULL,
    name        TEXT NOT NULL,
    publisher   TEXT,
    verdict     TEXT NOT NULL,
    reason      TEXT NOT NULL,
    made        INTEGER NOT NULL,
    run         INTEGER NOT NULL,
    withdrawn   INTEGER,
    particulars TEXT NOT NULL,
    UNIQUE (path, digest)
);
