-- Version 2, which takedowns.sql and findings.sql bring up to date.
-- docs/contributing/database.md describes every column.

CREATE TABLE runs (
    id       INTEGER PRIMARY KEY,
    started  INTEGER NOT NULL,
    finished INTEGER,
    engine   TEXT NOT NULL,
    previous INTEGER,
    details  TEXT,
    delivered INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE skills (
    id        INTEGER PRIMARY KEY,
    path      TEXT NOT NULL UNIQUE,
    name      TEXT NOT NULL,
    verdict   TEXT NOT NULL,
    complete  INTEGER NOT NULL,
    digest    TEXT NOT NULL,
    publisher TEXT,
    version   TEXT,
    downloads INTEGER,
    analysis  INTEGER,
    result    BLOB NOT NULL
);

CREATE TABLE unseen (
    path   TEXT PRIMARY KEY,
    result TEXT NOT NULL
);

CREATE TABLE rules (
    id    TEXT PRIMARY KEY,
    about TEXT NOT NULL
);

CREATE TABLE changes (
    run     INTEGER NOT NULL,
    path    TEXT NOT NULL,
    kind    TEXT NOT NULL,
    name    TEXT NOT NULL,
    before  TEXT,
    after   TEXT,
    details TEXT NOT NULL,
    PRIMARY KEY (run, path)
);

CREATE TABLE decisions (
    id       INTEGER PRIMARY KEY,
    path     TEXT NOT NULL,
    digest   TEXT NOT NULL,
    decision TEXT NOT NULL,
    reason   TEXT NOT NULL,
    made     INTEGER NOT NULL,
    ended    INTEGER,
    risk     TEXT
);
CREATE INDEX decisions_by_path ON decisions (path);
CREATE UNIQUE INDEX standing_decisions ON decisions (path) WHERE ended IS NULL;

CREATE TABLE analyses (
    id             INTEGER PRIMARY KEY,
    key            BLOB UNIQUE,
    content        BLOB NOT NULL,
    traits_version INTEGER NOT NULL,
    traits         BLOB NOT NULL,
    result         BLOB NOT NULL
);

CREATE TABLE recipes (
    content BLOB NOT NULL,
    recipe  BLOB NOT NULL,
    PRIMARY KEY (content, recipe)
) WITHOUT ROWID;
