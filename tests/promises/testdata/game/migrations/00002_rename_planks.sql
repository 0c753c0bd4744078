-- Written by ecsql migrate new. Edit it as you like until a save has had it, and never after.
--
-- * hull.planks is renamed to plates

-- +goose Up

-- Drop indexes
DROP INDEX IF EXISTS "hull.planks";

-- Rename
ALTER TABLE "hull" RENAME COLUMN "planks" TO "plates";

-- Change hull
CREATE INDEX "hull.plates" ON "hull" ("plates");

-- +goose Down

-- Drop indexes
DROP INDEX IF EXISTS "hull.plates";

-- Rename
ALTER TABLE "hull" RENAME COLUMN "plates" TO "planks";

-- Change hull
CREATE INDEX "hull.planks" ON "hull" ("planks");

-- The declarations that this migration leads to.
-- ecsql:declarations 1
-- ecsql:follows 14b1c70009473f63
-- ecsql:rename {"path":["hull","planks"],"to":"plates"}
-- ecsql:component {"name":"cargo","storage":"persistent","multiple":true,"fields":[{"name":"owner","type":"ref","on_delete":"remove"},{"name":"pocket","type":"int32","default":"0"},{"name":"goods","type":"string","default":"salt"}],"unique":[["owner","pocket"]]}
-- ecsql:component {"name":"flammable","storage":"persistent"}
-- ecsql:component {"name":"hull","storage":"persistent","fields":[{"name":"maxPlates","type":"int","default":"20","min":"1","max":"100"},{"name":"plates","type":"int","default":"20","max":"maxPlates","index":true}]}
-- ecsql:component {"name":"input","storage":"transient","fields":[{"name":"rudder","type":"float","default":"0"}]}
-- ecsql:component {"name":"licence","storage":"persistent","fields":[{"name":"number","type":"string","unique":true},{"name":"issuer","type":"ref","on_delete":"restrict"}]}
-- ecsql:component {"name":"moored","storage":"hot"}
-- ecsql:component {"name":"motor","description":"A field of every type that can be hot","storage":"hot","required":["position"],"fields":[{"name":"running","type":"bool","default":"false"},{"name":"turns","type":"int","default":"0"},{"name":"cylinders","type":"int32","default":"4"},{"name":"fuel","type":"float","default":"1.5","min":"0"},{"name":"heat","type":"float32","default":"0"},{"name":"gear","type":"enum","values":["idle","ahead","astern"],"default":"idle"},{"name":"motor","type":"vec2","default":"(0, 0)"},{"name":"axis","type":"vec3","default":"(0, 0, 1)"}]}
-- ecsql:component {"name":"position","description":"Where it floats","storage":"hot","fields":[{"name":"position","type":"vec3","default":"(0, 0, 0)"}]}
-- ecsql:component {"name":"sample","description":"A field of every type","class":"com.example.Sample","storage":"persistent","fields":[{"name":"flag","type":"bool","default":"true"},{"name":"big","type":"int","default":"-1"},{"name":"small","type":"int32","default":"2"},{"name":"fine","type":"float","default":"0.1"},{"name":"coarse","type":"float32","default":"0.1"},{"name":"text","type":"string","description":"Any text","default":"it's"},{"name":"data","type":"bytes","default":"AP8="},{"name":"mood","type":"enum","values":["calm","isn't","wild"],"default":"calm"},{"name":"flat","type":"vec2","default":"(1, 2)"},{"name":"deep","type":"vec3","default":"(1, 2, 3)"},{"name":"friend","type":"ref","on_delete":"clear"}]}
-- ecsql:component {"name":"towed","storage":"persistent","fields":[{"name":"tug","type":"ref","on_delete":"despawn"}]}
-- ecsql:component {"name":"weather","storage":"persistent","singleton":true,"fields":[{"name":"wind","type":"float","default":"0"}]}
