package format

import (
	"math/rand/v2"

	"github.com/ecsql/ecsql/internal/sqlite"
)

// Saves is the value of ecs_state.saves. It only grows, and it names one state of one copy of a world, so that a WAL
// can be matched with the database that it continues: above 12 random bits are those of the save before, and above
// them a count. The first release only added one.
type Saves int64

const (
	tagBits = 12
	tagMask = 1<<tagBits - 1
)

// FirstSaves returns the value for a new copy.
func FirstSaves() Saves { return Saves(rand.Int64N(1 << 48)) }

// Next returns the value for the save after s.
func (s Saves) Next() Saves { return s.stem() | Saves(rand.Int64N(1<<tagBits)) }

// Follows reports whether s can be the save after another.
func (s Saves) Follows(before Saves) bool { return s&^tagMask == before.stem() || s == before+1 }

// stem returns what every successor of s has above its own random bits.
func (s Saves) stem() Saves { return (s>>(2*tagBits)+1)<<(2*tagBits) | s&tagMask<<tagBits }

// ReadSaves returns the value in a database.
func ReadSaves(conn *sqlite.Conn) (s Saves, err error) {
	err = conn.Get(&s, "SELECT saves FROM ecs_state")
	return s, err
}
