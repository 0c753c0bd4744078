package save

import (
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/state"
)

// room keeps a file large enough that a reader's budget admits its world. Working out what that asks for takes a pass
// over the entities, so between passes it only counts the most that each save can have added.
type room struct {
	schema    *schema.Schema // of the last pass; nil calls for one
	left      int64          // of what the file may ask for, at least
	perEntity int64          // the most that a template adds
}

func (r *room) addEntities(n int)      { r.left -= int64(n) * r.perEntity }
func (r *room) addPage(t *state.Table) { r.left -= format.PageCost(t) }

// keep is called in each save, once the rows of s are written.
func (r *room) keep(conn *sqlite.Conn, s *state.Snapshot) error {
	if r.schema == s.Schema && r.left >= 0 {
		return nil
	}
	left, err := makeRoom(conn, s, 0)
	if err != nil {
		return err
	}
	*r = room{schema: s.Schema, left: left}
	for _, costs := range format.TransientCosts(s) {
		var sum int64
		for _, c := range costs {
			sum += c.Bytes + format.PageCost(c.Table)
		}
		r.perEntity = max(r.perEntity, sum)
	}
	return nil
}

// makeRoom adds free pages to a database that is too small for s, whose values come to so many bytes, and returns how
// much more memory its size allows.
func makeRoom(conn *sqlite.Conn, s *state.Snapshot, values int64) (left int64, err error) {
	forPages, forRows := format.TransientDemand(s)
	demand := forPages + forRows
	for _, t := range format.Saved(s.Catalog) {
		for range s.Map(t).All() {
			demand += format.PageCost(t)
		}
	}
	size, err := format.Size(conn)
	if err == nil && size < format.SizeFor(values, demand) {
		size, err = grow(conn, format.SizeFor(values, demand+demand/8))
	}
	return format.MemoryAllowed(size) - demand, err
}

// grow fills a table until the database has the size, and drops it. Later rows use its pages.
func grow(conn *sqlite.Conn, want int64) (size int64, err error) {
	const step = 1 << 20
	if _, err := conn.Exec("CREATE TABLE ecs_room (zeros)"); err != nil {
		return 0, err
	}
	for size < want {
		if _, err := conn.Exec("INSERT INTO ecs_room VALUES (zeroblob(?))", min(step, want)); err != nil {
			return 0, err
		}
		size, err = format.Size(conn)
		if err != nil {
			return 0, err
		}
	}
	_, err = conn.Exec("DROP TABLE ecs_room")
	return size, err
}
