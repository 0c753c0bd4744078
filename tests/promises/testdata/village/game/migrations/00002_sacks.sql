-- Written by ecsql migrate new. Edit it as you like until a save has had it, and never after.
--
-- * the template "sack" is renamed to "bag"

-- +goose Up

-- Rename the templates of entities
UPDATE "entity" SET "template" = CASE "template" WHEN 'sack' THEN 'bag' ELSE "template" END
WHERE "template" IN ('sack');

-- Rename templates in fields
UPDATE "memory" SET "wishes" = (SELECT json_group_array(CASE "list:item".value WHEN 'sack' THEN 'bag' ELSE "list:item".value END) FROM json_each("memory"."wishes") AS "list:item")
WHERE EXISTS (SELECT 1 FROM json_each("memory"."wishes") AS "list:item" WHERE "list:item".value IN ('sack'));
UPDATE "memory" SET "heir" = CASE "heir" WHEN 'sack' THEN 'bag' ELSE "heir" END
WHERE "heir" IN ('sack');

-- The declarations that this migration leads to.
-- ecsql:declarations 1
-- ecsql:follows 73ba5dac387bd8ca
-- ecsql:rename-template {"path":["sack"],"to":"bag"}
-- ecsql:component {"name":"carried","storage":"persistent","fields":[{"name":"by","type":"ref","on_delete":"despawn"}]}
-- ecsql:component {"name":"mana","storage":"persistent","fields":[{"name":"points","type":"int","default":"5"}],"in_go":true}
-- ecsql:component {"name":"memory","description":"A list of every type","storage":"persistent","fields":[{"name":"flags","type":"list","of":"bool","default":"[]"},{"name":"bigs","type":"list","of":"int","default":"[]"},{"name":"smalls","type":"list","of":"int32","default":"[]"},{"name":"fines","type":"list","of":"float","default":"[0.1]"},{"name":"coarses","type":"list","of":"float32","default":"[]"},{"name":"words","type":"list","of":"string","default":"[]"},{"name":"moods","type":"list","of":"enum","values":["calm","wild"],"default":"[\"calm\"]"},{"name":"steps","type":"list","of":"vec2","default":"[]"},{"name":"peaks","type":"list","of":"vec3","default":"[]"},{"name":"wishes","type":"list","of":"template","default":"[]"},{"name":"heir","type":"template"}]}
-- ecsql:component {"name":"position","description":"Where the entity is","storage":"hot","fields":[{"name":"position","type":"vec3","default":"(0, 0, 0)"}]}
-- ecsql:component {"name":"realm","storage":"persistent","singleton":true,"fields":[{"name":"name","type":"string"}]}
-- ecsql:component {"name":"vigour","storage":"hot","fields":[{"name":"level","type":"float","default":"100","min":"0","max":"100","clamp":true}]}
-- ecsql:component {"name":"villager","storage":"persistent","fields":[{"name":"name","type":"string","unique":true},{"name":"league","type":"enum","values":["red","blue"],"default":"red"},{"name":"points","type":"int","default":"0","index":true}],"indexes":[["league","points"]]}
-- ecsql:component {"name":"ware","storage":"persistent","fields":[{"name":"weight","type":"float","default":"1"},{"name":"label","type":"string","default":""}]}
