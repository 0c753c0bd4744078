package format

import (
	"database/sql/driver"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
)

// IdentityTable holds a world's ID. It is an extra like any other, so every release carries it into backups and upgrades.
const IdentityTable = "ecs_identity"

// WithIdentity returns the extras of a new world: these, and a random ID.
func (x Extras) WithIdentity() Extras {
	return append(slices.Clone(x), Extra{
		Type: "table", Name: IdentityTable, Table: IdentityTable,
		SQL:     "CREATE TABLE " + IdentityTable + " (world TEXT NOT NULL) STRICT",
		Columns: []string{"world"},
		Rows:    [][]driver.Value{{fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64())}},
	})
}

// ID returns the world's ID, or "" if it has none.
func (x Extras) ID() string {
	for _, e := range x {
		if e.Name == IdentityTable && len(e.Rows) > 0 {
			id, _ := e.Rows[0][0].(string)
			return id
		}
	}
	return ""
}

// Same reports whether two worlds have the same extras, their IDs apart.
func (x Extras) Same(y Extras) bool {
	anonymous := func(extras Extras) Extras {
		return slices.DeleteFunc(append(Extras{}, extras...), func(e Extra) bool { return e.Name == IdentityTable })
	}
	return reflect.DeepEqual(anonymous(x), anonymous(y))
}
