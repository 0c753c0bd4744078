package subsystems

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/ecsql/ecsql/store"
)

// A Subsystem is one named part of a game's logic. Make one with [Func], [SQL], [SQLFile], [Handler] or [Setup], or
// from a [Command], and give it to [Loop.Add]. Its name must be unique in its loop, and seeds its [Tick.Rand].
type Subsystem struct {
	build func(*store.World) (*part, error)
}

// A part is a subsystem that is bound to a world. It has a turn in the tick, serves requests, or is a named command.
type part struct {
	name   string
	claims []string // components, as the schema spells them

	run func(*Tick) error
	schedule
	interpreted []store.Interpreted

	request   reflect.Type
	component string          // that it is registered with
	receivers store.Condition // the entities that have it
	serve     func(t *Tick, to store.Handle, from queue, index int) error

	command *definition

	index   int // in its plan
	account *account
}

// Func returns a subsystem that calls run once in every tick. An error undoes the tick.
func Func(name string, run func(*Tick) error) Subsystem {
	return Subsystem{func(*store.World) (*part, error) {
		if run == nil {
			return nil, misuse("subsystem %q has no function", name)
		}
		return &part{name: name, run: run}, nil
	}}
}

// SQL returns a subsystem that runs one or more statements in every tick. [Loop.Add] prepares them.
//
// These comments, anywhere in the text, do for all of it what the methods of [Subsystem] do:
//
//	-- owns: velocity, fuel
//	-- ecsql:every 30
//	-- ecsql:when EXISTS (SELECT 1 FROM siege)
//	-- ecsql:isolated
func SQL(name, text string) Subsystem { return SQLFile(name, "", text) }

// SQLFile is [SQL] for the text of a file. Its errors give the path with the line and column.
func SQLFile(name, path, text string) Subsystem {
	return Subsystem{func(w *store.World) (*part, error) {
		src := sqlSource{w, cmp.Or(path, name), text}
		script, err := w.Prepare(src.name, text)
		if err != nil {
			return nil, inSubsystem(name, err)
		}
		p := &part{name: name, interpreted: script.Interpreted(), run: func(t *Tick) error { return t.Run(script) }}
		if err := src.applyDirectives(p); err != nil {
			return nil, inSubsystem(name, err)
		}
		return p, nil
	}}
}

// Setup returns the subsystem that build makes when [Loop.Add] calls it with the loop's world. It is the place to bind
// tables and to make buffers, for a subsystem that is meant for any world. Add returns build's error.
func Setup(build func(*store.World) (Subsystem, error)) Subsystem {
	if build == nil {
		return Subsystem{}
	}
	return Subsystem{func(w *store.World) (*part, error) {
		s, err := build(w)
		if err != nil {
			return nil, err
		}
		return s.bind(w)
	}}
}

// Owns returns the subsystem with a claim on the components: a write to one of them by any other subsystem fails with
// [ErrOwned]. Spawning, despawning, on_delete and the component's request handlers are exempt. So are commands and
// transactions outside the loop, which are not subsystems.
func (s Subsystem) Owns(components ...store.Component) Subsystem {
	components = slices.Clone(components)
	return s.amended(func(w *store.World, p *part) error {
		if p.command != nil {
			return misuse("a command cannot own a component, and may write any")
		}
		for _, c := range components {
			own, err := resolve(w, c)
			if err != nil {
				return err
			}
			p.claims = append(p.claims, own.Name())
		}
		return nil
	})
}

// amended returns the subsystem with a change that is made once it is bound.
func (s Subsystem) amended(change func(*store.World, *part) error) Subsystem {
	return Subsystem{func(w *store.World) (*part, error) {
		p, err := s.bind(w)
		if err != nil {
			return nil, err
		}
		if err := change(w, p); err != nil {
			return nil, inSubsystem(p.name, err)
		}
		return p, nil
	}}
}

func (s Subsystem) bind(w *store.World) (*part, error) {
	if s.build == nil {
		return nil, misuse("a subsystem is empty; make it with Func, SQL, SQLFile, Handler or Setup")
	}
	return s.build(w)
}

// resolve returns the world's own component of the same name.
func resolve(w *store.World, c store.Component) (store.Component, error) {
	if c == nil || c.Name() == "" {
		return nil, misuse("it was given a component that was never bound")
	}
	return w.Component(c.Name())
}
