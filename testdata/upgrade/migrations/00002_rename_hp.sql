-- Written by ecsql migrate new. Edit it as you like until a save has had it, and never after.
--
-- * hp is renamed to health
-- * health.value is renamed to current

-- +goose Up

-- Rename
ALTER TABLE "hp" RENAME TO "health";
ALTER TABLE "health" RENAME COLUMN "value" TO "current";

-- +goose Down

-- Rename
ALTER TABLE "health" RENAME TO "hp";
ALTER TABLE "hp" RENAME COLUMN "current" TO "value";

-- The declarations that this migration leads to.
-- ecsql:declarations 1
-- ecsql:follows e4bccde8873eb343
-- ecsql:rename {"path":["hp"],"to":"health"}
-- ecsql:rename {"path":["hp","value"],"to":"current"}
-- ecsql:component {"name":"cargo","storage":"persistent","fields":[{"name":"item","type":"string","default":""},{"name":"owner","type":"ref","on_delete":"remove"}]}
-- ecsql:component {"name":"health","storage":"persistent","fields":[{"name":"current","type":"int","default":"10","min":"0","max":"max"},{"name":"max","type":"int","default":"10"}]}
-- ecsql:component {"name":"mood","storage":"persistent","fields":[{"name":"kind","type":"enum","values":["calm","cross"],"default":"calm"}]}
-- ecsql:component {"name":"position","description":"Where the entity is","storage":"hot","fields":[{"name":"position","type":"vec3","default":"(0, 0, 0)"}]}
-- ecsql:component {"name":"velocity","storage":"persistent","fields":[{"name":"velocity","type":"vec2","default":"(0, 0)"}]}
