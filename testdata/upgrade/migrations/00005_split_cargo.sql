-- Written by ecsql migrate new. Edit it as you like until a save has had it, and never after.
--
-- * property is new
-- * cargo.owner (ref) is dropped

-- +goose Up

-- Drop indexes
DROP INDEX IF EXISTS "cargo.owner";

-- Add property
CREATE TABLE "property" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "owner" INTEGER REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED
) STRICT;
CREATE INDEX "property.owner" ON "property" ("owner");

-- Move the owners before cargo loses them
INSERT INTO property SELECT handle, owner FROM cargo WHERE owner IS NOT NULL;

-- Change cargo
CREATE TABLE "cargo:rows" AS SELECT
    "handle",
    "item"
FROM "cargo";
DROP TABLE "cargo";
CREATE TABLE "cargo" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "item" TEXT NOT NULL DEFAULT ''
) STRICT;
INSERT INTO "cargo" SELECT * FROM "cargo:rows";
DROP TABLE "cargo:rows";

-- There is no Down part, since what this migration loses cannot be brought back.

-- The declarations that this migration leads to.
-- ecsql:declarations 1
-- ecsql:follows 4c877d11301351c5
-- ecsql:component {"name":"cargo","storage":"persistent","fields":[{"name":"item","type":"string","default":""}]}
-- ecsql:component {"name":"health","storage":"persistent","fields":[{"name":"current","type":"float","default":"10","min":"0","max":"max"},{"name":"max","type":"int","default":"10"}]}
-- ecsql:component {"name":"mood","storage":"persistent","fields":[{"name":"kind","type":"enum","values":["calm","cross"],"default":"calm"}]}
-- ecsql:component {"name":"position","description":"Where the entity is","storage":"hot","fields":[{"name":"position","type":"vec3","default":"(0, 0, 0)"}]}
-- ecsql:component {"name":"property","storage":"persistent","fields":[{"name":"owner","type":"ref","on_delete":"remove"}]}
-- ecsql:component {"name":"velocity","storage":"persistent","fields":[{"name":"velocity","type":"vec2","default":"(0, 0)"}]}
