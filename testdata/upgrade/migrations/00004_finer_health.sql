-- Written by ecsql migrate new. Edit it as you like until a save has had it, and never after.
--
-- * health.current changes from int to float

-- +goose Up

-- A row put in this table stops the upgrade, and is its error
CREATE TABLE temp."migration:refusals" (reason TEXT);
-- +goose StatementBegin
CREATE TEMP TRIGGER "migration:refuse" BEFORE INSERT ON temp."migration:refusals" BEGIN SELECT RAISE(ABORT, NEW.reason); END;
-- +goose StatementEnd

-- Change health
INSERT INTO temp."migration:refusals"
SELECT 'entity ' || "handle" || ': health.current is ' || substr(quote("current"), 1, 80) || ', which its new type (float) cannot hold'
FROM "health" WHERE "current" <> CAST("current" AS REAL) LIMIT 1;
CREATE TABLE "health:rows" AS SELECT
    "handle",
    CAST("current" AS REAL) AS "current",
    "max"
FROM "health";
INSERT INTO temp."migration:refusals"
SELECT 'entity ' || "handle" || ': health.current is ' || substr(quote("current"), 1, 80) || ', below its min of ' || '0'
FROM "health:rows" WHERE "current" < 0.0 LIMIT 1;
INSERT INTO temp."migration:refusals"
SELECT 'entity ' || "handle" || ': health.current is ' || substr(quote("current"), 1, 80) || ', above its max of ' || "max"
FROM "health:rows" WHERE "current" > "max" LIMIT 1;
DROP TABLE "health";
CREATE TABLE "health" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "current" REAL NOT NULL DEFAULT 10.0 CHECK ("current" >= 0.0 AND "current" <= "max"),
    "max" INTEGER NOT NULL DEFAULT 10
) STRICT;
INSERT INTO "health" SELECT * FROM "health:rows";
DROP TABLE "health:rows";

-- Tidy up
DROP TABLE temp."migration:refusals";

-- +goose Down

-- A row put in this table stops the upgrade, and is its error
CREATE TABLE temp."migration:refusals" (reason TEXT);
-- +goose StatementBegin
CREATE TEMP TRIGGER "migration:refuse" BEFORE INSERT ON temp."migration:refusals" BEGIN SELECT RAISE(ABORT, NEW.reason); END;
-- +goose StatementEnd

-- Change health
INSERT INTO temp."migration:refusals"
SELECT 'entity ' || "handle" || ': health.current is ' || substr(quote("current"), 1, 80) || ', which its new type (int) cannot hold'
FROM "health" WHERE "current" <> CAST("current" AS INTEGER) LIMIT 1;
CREATE TABLE "health:rows" AS SELECT
    "handle",
    CAST("current" AS INTEGER) AS "current",
    "max"
FROM "health";
INSERT INTO temp."migration:refusals"
SELECT 'entity ' || "handle" || ': health.current is ' || substr(quote("current"), 1, 80) || ', below its min of ' || '0'
FROM "health:rows" WHERE "current" < 0 LIMIT 1;
INSERT INTO temp."migration:refusals"
SELECT 'entity ' || "handle" || ': health.current is ' || substr(quote("current"), 1, 80) || ', above its max of ' || "max"
FROM "health:rows" WHERE "current" > "max" LIMIT 1;
DROP TABLE "health";
CREATE TABLE "health" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "current" INTEGER NOT NULL DEFAULT 10 CHECK ("current" >= 0 AND "current" <= "max"),
    "max" INTEGER NOT NULL DEFAULT 10
) STRICT;
INSERT INTO "health" SELECT * FROM "health:rows";
DROP TABLE "health:rows";

-- Tidy up
DROP TABLE temp."migration:refusals";

-- The declarations that this migration leads to.
-- ecsql:declarations 1
-- ecsql:follows 2294721eee9ff189
-- ecsql:component {"name":"cargo","storage":"persistent","fields":[{"name":"item","type":"string","default":""},{"name":"owner","type":"ref","on_delete":"remove"}]}
-- ecsql:component {"name":"health","storage":"persistent","fields":[{"name":"current","type":"float","default":"10","min":"0","max":"max"},{"name":"max","type":"int","default":"10"}]}
-- ecsql:component {"name":"mood","storage":"persistent","fields":[{"name":"kind","type":"enum","values":["calm","cross"],"default":"calm"}]}
-- ecsql:component {"name":"position","description":"Where the entity is","storage":"hot","fields":[{"name":"position","type":"vec3","default":"(0, 0, 0)"}]}
-- ecsql:component {"name":"velocity","storage":"persistent","fields":[{"name":"velocity","type":"vec2","default":"(0, 0)"}]}
