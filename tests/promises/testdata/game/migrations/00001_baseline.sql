-- Written by ecsql migrate new. Edit it as you like until a save has had it, and never after.
--
-- * cargo is new
-- * flammable is new
-- * hull is new
-- * input is new
-- * licence is new
-- * moored is new
-- * motor is new
-- * position is new
-- * sample is new
-- * towed is new
-- * weather is new

-- +goose Up

-- Add cargo
CREATE TABLE "cargo" (
    "handle" INTEGER NOT NULL REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "instance" INTEGER NOT NULL CHECK ("instance" >= 0),
    "owner" INTEGER REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "pocket" INTEGER NOT NULL DEFAULT 0 CHECK ("pocket" BETWEEN -2147483648 AND 2147483647),
    "goods" TEXT NOT NULL DEFAULT 'salt',
    PRIMARY KEY ("handle", "instance")
) STRICT, WITHOUT ROWID;
CREATE INDEX "cargo.owner" ON "cargo" ("owner");
CREATE UNIQUE INDEX "cargo.owner.pocket" ON "cargo" ("owner", "pocket");

-- Add flammable
CREATE TABLE "flammable" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED
) STRICT;

-- Add hull
CREATE TABLE "hull" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "maxPlates" INTEGER NOT NULL DEFAULT 20 CHECK ("maxPlates" >= 1 AND "maxPlates" <= 100),
    "planks" INTEGER NOT NULL DEFAULT 20 CHECK ("planks" <= "maxPlates")
) STRICT;
CREATE INDEX "hull.planks" ON "hull" ("planks");

-- Add licence
CREATE TABLE "licence" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "number" TEXT NOT NULL DEFAULT '',
    "issuer" INTEGER REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED
) STRICT;
CREATE UNIQUE INDEX "licence.number" ON "licence" ("number");
CREATE INDEX "licence.issuer" ON "licence" ("issuer");

-- Add moored
CREATE TABLE "moored" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED
) STRICT;

-- Add motor
CREATE TABLE "motor" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "running" INTEGER NOT NULL DEFAULT 0 CHECK ("running" IN (0, 1)),
    "turns" INTEGER NOT NULL DEFAULT 0,
    "cylinders" INTEGER NOT NULL DEFAULT 4 CHECK ("cylinders" BETWEEN -2147483648 AND 2147483647),
    "fuel" REAL NOT NULL DEFAULT 1.5 CHECK ("fuel" >= 0.0),
    "heat" REAL NOT NULL DEFAULT 0.0,
    "gear" TEXT NOT NULL DEFAULT 'idle' CHECK ("gear" IN ('idle', 'ahead', 'astern')),
    "x" REAL NOT NULL DEFAULT 0.0,
    "y" REAL NOT NULL DEFAULT 0.0,
    "axis_x" REAL NOT NULL DEFAULT 0.0,
    "axis_y" REAL NOT NULL DEFAULT 0.0,
    "axis_z" REAL NOT NULL DEFAULT 1.0
) STRICT;

-- Add position
CREATE TABLE "position" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "x" REAL NOT NULL DEFAULT 0.0,
    "y" REAL NOT NULL DEFAULT 0.0,
    "z" REAL NOT NULL DEFAULT 0.0
) STRICT;

-- Add sample
CREATE TABLE "sample" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "flag" INTEGER NOT NULL DEFAULT 1 CHECK ("flag" IN (0, 1)),
    "big" INTEGER NOT NULL DEFAULT -1,
    "small" INTEGER NOT NULL DEFAULT 2 CHECK ("small" BETWEEN -2147483648 AND 2147483647),
    "fine" REAL NOT NULL DEFAULT 0.1,
    "coarse" REAL NOT NULL DEFAULT 0.10000000149011612,
    "text" TEXT NOT NULL DEFAULT 'it''s',
    "data" BLOB NOT NULL DEFAULT x'00ff',
    "mood" TEXT NOT NULL DEFAULT 'calm' CHECK ("mood" IN ('calm', 'isn''t', 'wild')),
    "flat_x" REAL NOT NULL DEFAULT 1.0,
    "flat_y" REAL NOT NULL DEFAULT 2.0,
    "deep_x" REAL NOT NULL DEFAULT 1.0,
    "deep_y" REAL NOT NULL DEFAULT 2.0,
    "deep_z" REAL NOT NULL DEFAULT 3.0,
    "friend" INTEGER REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED
) STRICT;
CREATE INDEX "sample.friend" ON "sample" ("friend");

-- Add towed
CREATE TABLE "towed" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "tug" INTEGER REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED
) STRICT;
CREATE INDEX "towed.tug" ON "towed" ("tug");

-- Add weather
CREATE TABLE "weather" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "wind" REAL NOT NULL DEFAULT 0.0
) STRICT;

-- +goose Down

-- Drop every table
DROP TABLE "cargo";
DROP TABLE "flammable";
DROP TABLE "hull";
DROP TABLE "licence";
DROP TABLE "moored";
DROP TABLE "motor";
DROP TABLE "position";
DROP TABLE "sample";
DROP TABLE "towed";
DROP TABLE "weather";

-- The declarations that this migration leads to.
-- ecsql:declarations 1
-- ecsql:component {"name":"cargo","storage":"persistent","multiple":true,"fields":[{"name":"owner","type":"ref","on_delete":"remove"},{"name":"pocket","type":"int32","default":"0"},{"name":"goods","type":"string","default":"salt"}],"unique":[["owner","pocket"]]}
-- ecsql:component {"name":"flammable","storage":"persistent"}
-- ecsql:component {"name":"hull","storage":"persistent","fields":[{"name":"maxPlates","type":"int","default":"20","min":"1","max":"100"},{"name":"planks","type":"int","default":"20","max":"maxPlates","index":true}]}
-- ecsql:component {"name":"input","storage":"transient","fields":[{"name":"rudder","type":"float","default":"0"}]}
-- ecsql:component {"name":"licence","storage":"persistent","fields":[{"name":"number","type":"string","unique":true},{"name":"issuer","type":"ref","on_delete":"restrict"}]}
-- ecsql:component {"name":"moored","storage":"hot"}
-- ecsql:component {"name":"motor","description":"A field of every type that can be hot","storage":"hot","required":["position"],"fields":[{"name":"running","type":"bool","default":"false"},{"name":"turns","type":"int","default":"0"},{"name":"cylinders","type":"int32","default":"4"},{"name":"fuel","type":"float","default":"1.5","min":"0"},{"name":"heat","type":"float32","default":"0"},{"name":"gear","type":"enum","values":["idle","ahead","astern"],"default":"idle"},{"name":"motor","type":"vec2","default":"(0, 0)"},{"name":"axis","type":"vec3","default":"(0, 0, 1)"}]}
-- ecsql:component {"name":"position","description":"Where it floats","storage":"hot","fields":[{"name":"position","type":"vec3","default":"(0, 0, 0)"}]}
-- ecsql:component {"name":"sample","description":"A field of every type","class":"com.example.Sample","storage":"persistent","fields":[{"name":"flag","type":"bool","default":"true"},{"name":"big","type":"int","default":"-1"},{"name":"small","type":"int32","default":"2"},{"name":"fine","type":"float","default":"0.1"},{"name":"coarse","type":"float32","default":"0.1"},{"name":"text","type":"string","description":"Any text","default":"it's"},{"name":"data","type":"bytes","default":"AP8="},{"name":"mood","type":"enum","values":["calm","isn't","wild"],"default":"calm"},{"name":"flat","type":"vec2","default":"(1, 2)"},{"name":"deep","type":"vec3","default":"(1, 2, 3)"},{"name":"friend","type":"ref","on_delete":"clear"}]}
-- ecsql:component {"name":"towed","storage":"persistent","fields":[{"name":"tug","type":"ref","on_delete":"despawn"}]}
-- ecsql:component {"name":"weather","storage":"persistent","singleton":true,"fields":[{"name":"wind","type":"float","default":"0"}]}
