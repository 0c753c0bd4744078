-- +goose Up

-- A live entity. Its slot is its place in memory; a row that is added without one gets one when the world opens.
CREATE TABLE entity (
    handle   INTEGER PRIMARY KEY CHECK (handle BETWEEN 1 AND 9007199254740992),
    slot     INTEGER,
    template TEXT
) STRICT;

-- The world's counters, in one row.
CREATE TABLE ecs_state (
    id           INTEGER PRIMARY KEY CHECK (id = 1),
    version      INTEGER NOT NULL, -- commits so far
    tick         INTEGER NOT NULL, -- steps of the loop so far
    seed         INTEGER NOT NULL,
    next_handle  INTEGER NOT NULL,
    journal_rows INTEGER NOT NULL, -- how many rows ecs_journal must have
    saves        INTEGER NOT NULL, -- only ever grows, so that a WAL that is older than the database can be told
    features     TEXT NOT NULL     -- what a reader must know beyond this format, separated by spaces
) STRICT;

INSERT INTO ecs_state VALUES (1, 0, 0, 0, 1, 0, 0, '');

-- The components, each as JSON.
CREATE TABLE ecs_declarations (
    name        TEXT PRIMARY KEY,
    declaration TEXT NOT NULL
) STRICT;

-- The templates, each as JSON.
CREATE TABLE ecs_templates (
    name        TEXT PRIMARY KEY,
    declaration TEXT NOT NULL
) STRICT;

-- Values of hot components that are newer than their tables. Rows apply in the order of their ids.
CREATE TABLE ecs_journal (
    id        INTEGER PRIMARY KEY,
    component TEXT NOT NULL,
    layout    TEXT NOT NULL,
    checksum  INTEGER NOT NULL,
    data      BLOB NOT NULL
) STRICT;
