-- Written by ecsql migrate new. Edit it as you like until a save has had it, and never after.
--
-- * carried is new
-- * mana is new
-- * memory is new
-- * position is new
-- * realm is new
-- * vigour is new
-- * villager is new
-- * ware is new

-- +goose Up

-- Add carried
CREATE TABLE "carried" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "by" INTEGER REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED
) STRICT;
CREATE INDEX "carried.by" ON "carried" ("by");

-- Add mana
CREATE TABLE "mana" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "points" INTEGER NOT NULL DEFAULT 5
) STRICT;

-- Add memory
CREATE TABLE "memory" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "flags" TEXT NOT NULL DEFAULT '[]' CHECK (json_type("flags") = 'array'),
    "bigs" TEXT NOT NULL DEFAULT '[]' CHECK (json_type("bigs") = 'array'),
    "smalls" TEXT NOT NULL DEFAULT '[]' CHECK (json_type("smalls") = 'array'),
    "fines" TEXT NOT NULL DEFAULT '[0.1]' CHECK (json_type("fines") = 'array'),
    "coarses" TEXT NOT NULL DEFAULT '[]' CHECK (json_type("coarses") = 'array'),
    "words" TEXT NOT NULL DEFAULT '[]' CHECK (json_type("words") = 'array'),
    "moods" TEXT NOT NULL DEFAULT '["calm"]' CHECK (json_type("moods") = 'array'),
    "steps" TEXT NOT NULL DEFAULT '[]' CHECK (json_type("steps") = 'array'),
    "peaks" TEXT NOT NULL DEFAULT '[]' CHECK (json_type("peaks") = 'array'),
    "wishes" TEXT NOT NULL DEFAULT '[]' CHECK (json_type("wishes") = 'array'),
    "heir" TEXT NOT NULL DEFAULT ''
) STRICT;

-- Add position
CREATE TABLE "position" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "x" REAL NOT NULL DEFAULT 0.0,
    "y" REAL NOT NULL DEFAULT 0.0,
    "z" REAL NOT NULL DEFAULT 0.0
) STRICT;

-- Add realm
CREATE TABLE "realm" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "name" TEXT NOT NULL DEFAULT ''
) STRICT;

-- Add vigour
CREATE TABLE "vigour" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "level" REAL NOT NULL DEFAULT 100.0 CHECK ("level" >= 0.0 AND "level" <= 100.0)
) STRICT;

-- Add villager
CREATE TABLE "villager" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "name" TEXT NOT NULL DEFAULT '',
    "league" TEXT NOT NULL DEFAULT 'red' CHECK ("league" IN ('red', 'blue')),
    "points" INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX "villager.name" ON "villager" ("name");
CREATE INDEX "villager.points" ON "villager" ("points");
CREATE INDEX "villager.league.points" ON "villager" ("league", "points");

-- Add ware
CREATE TABLE "ware" (
    "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
    "weight" REAL NOT NULL DEFAULT 1.0,
    "label" TEXT NOT NULL DEFAULT ''
) STRICT;

-- The declarations that this migration leads to.
-- ecsql:declarations 1
-- ecsql:component {"name":"carried","storage":"persistent","fields":[{"name":"by","type":"ref","on_delete":"despawn"}]}
-- ecsql:component {"name":"mana","storage":"persistent","fields":[{"name":"points","type":"int","default":"5"}],"in_go":true}
-- ecsql:component {"name":"memory","description":"A list of every type","storage":"persistent","fields":[{"name":"flags","type":"list","of":"bool","default":"[]"},{"name":"bigs","type":"list","of":"int","default":"[]"},{"name":"smalls","type":"list","of":"int32","default":"[]"},{"name":"fines","type":"list","of":"float","default":"[0.1]"},{"name":"coarses","type":"list","of":"float32","default":"[]"},{"name":"words","type":"list","of":"string","default":"[]"},{"name":"moods","type":"list","of":"enum","values":["calm","wild"],"default":"[\"calm\"]"},{"name":"steps","type":"list","of":"vec2","default":"[]"},{"name":"peaks","type":"list","of":"vec3","default":"[]"},{"name":"wishes","type":"list","of":"template","default":"[]"},{"name":"heir","type":"template"}]}
-- ecsql:component {"name":"position","description":"Where the entity is","storage":"hot","fields":[{"name":"position","type":"vec3","default":"(0, 0, 0)"}]}
-- ecsql:component {"name":"realm","storage":"persistent","singleton":true,"fields":[{"name":"name","type":"string"}]}
-- ecsql:component {"name":"vigour","storage":"hot","fields":[{"name":"level","type":"float","default":"100","min":"0","max":"100","clamp":true}]}
-- ecsql:component {"name":"villager","storage":"persistent","fields":[{"name":"name","type":"string","unique":true},{"name":"league","type":"enum","values":["red","blue"],"default":"red"},{"name":"points","type":"int","default":"0","index":true}],"indexes":[["league","points"]]}
-- ecsql:component {"name":"ware","storage":"persistent","fields":[{"name":"weight","type":"float","default":"1"},{"name":"label","type":"string","default":""}]}
