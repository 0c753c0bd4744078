-- Written by ecsql migrate new. Edit it as you like until a save has had it, and never after.
--
-- * the value "cross" of mood.kind is renamed to "angry"
-- * velocity moves from persistent to hot storage

-- +goose Up

-- Set the views aside
DROP VIEW "wounded";

-- Change mood
CREATE TABLE "mood:rows" AS SELECT
    "handle",
    CASE "kind" WHEN 'cross' THEN 'angry' ELSE "kind" END AS "kind"
FROM "mood";
DROP TABLE "mood";
CREATE TABLE "mood" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "kind" TEXT NOT NULL DEFAULT 'calm' CHECK ("kind" IN ('calm', 'angry'))
) STRICT;
INSERT INTO "mood" SELECT * FROM "mood:rows";
DROP TABLE "mood:rows";

-- Put the views back
CREATE VIEW wounded AS SELECT handle, current FROM health WHERE current < max;

-- +goose Down

-- Set the views aside
DROP VIEW "wounded";

-- Change mood
CREATE TABLE "mood:rows" AS SELECT
    "handle",
    CASE "kind" WHEN 'angry' THEN 'cross' ELSE "kind" END AS "kind"
FROM "mood";
DROP TABLE "mood";
CREATE TABLE "mood" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "kind" TEXT NOT NULL DEFAULT 'calm' CHECK ("kind" IN ('calm', 'cross'))
) STRICT;
INSERT INTO "mood" SELECT * FROM "mood:rows";
DROP TABLE "mood:rows";

-- Put the views back
CREATE VIEW wounded AS SELECT handle, current FROM health WHERE current < max;

-- The declarations that this migration leads to.
-- ecsql:declarations 1
-- ecsql:follows a322f392ca248a60
-- ecsql:rename {"path":["mood","kind","cross"],"to":"angry"}
-- ecsql:component {"name":"cargo","storage":"persistent","fields":[{"name":"item","type":"string","default":""}]}
-- ecsql:component {"name":"health","storage":"persistent","fields":[{"name":"current","type":"float","default":"10","min":"0","max":"max"},{"name":"max","type":"int","default":"10"}]}
-- ecsql:component {"name":"mood","storage":"persistent","fields":[{"name":"kind","type":"enum","values":["calm","angry"],"default":"calm"}]}
-- ecsql:component {"name":"position","description":"Where the entity is","storage":"hot","fields":[{"name":"position","type":"vec3","default":"(0, 0, 0)"}]}
-- ecsql:component {"name":"property","storage":"persistent","fields":[{"name":"owner","type":"ref","on_delete":"remove"}]}
-- ecsql:component {"name":"velocity","storage":"hot","fields":[{"name":"velocity","type":"vec2","default":"(0, 0)"}]}
