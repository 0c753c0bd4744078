package live

import (
	"database/sql/driver"
	"errors"
	"strconv"
	"sync"

	modernc "modernc.org/sqlite"
	"modernc.org/sqlite/vtab"
)

// A socket is a driver whose module and functions lead to one session.
type socket struct {
	driver  modernc.Driver
	session *Session
}

// The driver never frees what was registered with it, so sockets outlive their worlds and are used again.
var spare struct {
	sync.Mutex
	sockets []*socket
}

func plug(s *Session) (k *socket) {
	spare.Lock()
	defer spare.Unlock()
	if n := len(spare.sockets) - 1; n >= 0 {
		k, spare.sockets = spare.sockets[n], spare.sockets[:n]
	} else {
		k = &socket{}
		_ = k.driver.RegisterModule("ecsql", k) // It fails only for a name that the driver has.
		k.driver.MustRegisterDeterministicScalarFunction("noise", -1, k.noise)
		k.driver.MustRegisterScalarFunction("changes", 0, k.changes)
	}
	k.session = s
	return k
}

func (k *socket) unplug() {
	spare.Lock()
	defer spare.Unlock()
	k.session, spare.sockets = nil, append(spare.sockets, k)
}

func (k *socket) noise(_ *modernc.FunctionContext, args []driver.Value) (driver.Value, error) {
	view := k.session.View
	if view == nil {
		return nil, errors.New("noise() needs a transaction")
	}
	return noise(view.Seed, view.Tick, args), nil
}

// changes replaces SQLite's, which would remember another transaction and so make a resumed game differ.
func (k *socket) changes(*modernc.FunctionContext, []driver.Value) (driver.Value, error) {
	return k.session.changes, nil
}

// Create implements [vtab.Module].
func (k *socket) Create(ctx vtab.Context, args []string) (vtab.Table, error) {
	return k.Connect(ctx, args)
}

// Connect implements [vtab.Module].
func (k *socket) Connect(ctx vtab.Context, args []string) (vtab.Table, error) {
	s := k.session
	switch which := args[len(args)-1]; which {
	case "near", "nearest":
		return &search{session: s, counted: which == "nearest"}, ctx.Declare(searchColumns)
	case "spawn":
		return spawner{s.tables[len(s.tables)-1]}, ctx.Declare(spawnColumns)
	default:
		i, err := strconv.Atoi(which)
		if err != nil || i < 0 || i >= len(s.tables) {
			return nil, errors.New("no such live table")
		}
		return s.tables[i], ctx.Declare(s.tables[i].declaration())
	}
}
