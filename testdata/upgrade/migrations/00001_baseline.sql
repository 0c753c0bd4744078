-- Written by ecsql migrate new. Edit it as you like until a save has had it, and never after.
--
-- * cargo is new
-- * hp is new
-- * mood is new
-- * position is new
-- * velocity is new

-- +goose Up

-- Add cargo
CREATE TABLE "cargo" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "item" TEXT NOT NULL DEFAULT '',
    "owner" INTEGER REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED
) STRICT;
CREATE INDEX "cargo.owner" ON "cargo" ("owner");

-- Add hp
CREATE TABLE "hp" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "value" INTEGER NOT NULL DEFAULT 10 CHECK ("value" >= 0 AND "value" <= "max"),
    "max" INTEGER NOT NULL DEFAULT 10
) STRICT;

-- Add mood
CREATE TABLE "mood" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "kind" TEXT NOT NULL DEFAULT 'calm' CHECK ("kind" IN ('calm', 'cross'))
) STRICT;

-- Add position
CREATE TABLE "position" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "x" REAL NOT NULL DEFAULT 0.0,
    "y" REAL NOT NULL DEFAULT 0.0,
    "z" REAL NOT NULL DEFAULT 0.0
) STRICT;

-- Add velocity
CREATE TABLE "velocity" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "x" REAL NOT NULL DEFAULT 0.0,
    "y" REAL NOT NULL DEFAULT 0.0
) STRICT;

-- +goose Down

-- Drop every table
DROP TABLE "cargo";
DROP TABLE "hp";
DROP TABLE "mood";
DROP TABLE "position";
DROP TABLE "velocity";

-- The declarations that this migration leads to.
-- ecsql:declarations 1
-- ecsql:component {"name":"cargo","storage":"persistent","fields":[{"name":"item","type":"string","default":""},{"name":"owner","type":"ref","on_delete":"remove"}]}
-- ecsql:component {"name":"hp","storage":"persistent","fields":[{"name":"value","type":"int","default":"10","min":"0","max":"max"},{"name":"max","type":"int","default":"10"}]}
-- ecsql:component {"name":"mood","storage":"persistent","fields":[{"name":"kind","type":"enum","values":["calm","cross"],"default":"calm"}]}
-- ecsql:component {"name":"position","description":"Where the entity is","storage":"hot","fields":[{"name":"position","type":"vec3","default":"(0, 0, 0)"}]}
-- ecsql:component {"name":"velocity","storage":"persistent","fields":[{"name":"velocity","type":"vec2","default":"(0, 0)"}]}
