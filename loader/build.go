package loader

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// Build makes the game's world, calls use with it, and closes it. To keep the world, use calls [store.World.Backup].
//
// The world is in memory, unless the game has unloaded objects: then it is in a temporary folder within scratch (or the
// system's, for ""), and they are never all in memory at once, as they are under [Game.Populate].
func (g *Game) Build(scratch string, use func(*store.World) error) error {
	if g.objects.stream.isEmpty() {
		return g.within(store.Memory, g.Populate, use)
	}
	dir, err := os.MkdirTemp(scratch, ".ecsql-build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	spool, err := os.Create(filepath.Join(dir, "refs"))
	if err != nil {
		return err
	}
	defer spool.Close()
	b := &builder{Game: g, spawned: handleSet{}, spool: spool, waiting: bufio.NewWriter(spool)}
	return g.within(filepath.Join(dir, "world.db"), b.start, func(w *store.World) error {
		for _, step := range []func(*store.World) error{b.spawnStream, b.connect, b.finish} {
			if err := step(w); err != nil {
				return err
			}
		}
		return use(w)
	})
}

func (g *Game) within(path string, init func(*store.Tx) error, use func(*store.World) error) error {
	w, err := store.Open(path, store.Options{Schema: g.Schema, Migrations: g.Migrations, Init: init, Progress: g.Progress})
	if err != nil {
		return withoutPath(err)
	}
	err = use(w)
	if closing := w.Close(); err == nil {
		return closing
	}
	return err
}

// withoutPath returns why a world could not be opened, without the path in front, which the user never named.
func withoutPath(err error) error { return cmp.Or(errors.Unwrap(err), err) }

// batchSize is how many unloaded objects one transaction of a build holds.
const batchSize = 8192

// A builder fills a world in many transactions. Each must keep the rules, so a ref to an object of a later one starts
// as none, and waits in a file until all are there.
type builder struct {
	*Game
	spawner spawner
	spawned handleSet // of the stream
	spool   *os.File
	waiting *bufio.Writer
}

// A waitingRef is a ref that is yet to be set.
type waitingRef struct {
	From, To              schema.Handle
	Kind, Field, Instance int32
}

func (b *builder) start(tx *store.Tx) (err error) {
	b.spawner, err = b.spawnKept(tx, b.postponeRefs)
	return err
}

// postponeRefs clears the refs of a new entity to objects that have not been spawned yet.
func (b *builder) postponeRefs(e store.Entity) error {
	for _, name := range e.Components() {
		k := b.objects.kind(name)
		if len(k.refs) == 0 {
			continue
		}
		rows := e.List(name)
		cleared := false
		for instance, values := range rows {
			for _, field := range k.refs {
				to := values[k.Fields[field].Name].(schema.Handle)
				if !b.objects.stream.has(to) || b.spawned.has(to) {
					continue
				}
				ref := waitingRef{From: e.Handle(), To: to, Kind: int32(k.index), Field: int32(field), Instance: int32(instance)}
				if err := binary.Write(b.waiting, binary.LittleEndian, ref); err != nil {
					return err
				}
				values[k.Fields[field].Name] = schema.Handle(0)
				cleared = true
			}
		}
		if cleared {
			e.SetList(name, rows)
		}
	}
	return nil
}

func (b *builder) spawnStream(w *store.World) error {
	var done int64
	for batch, err := range inBatches(b.objects.reread()) {
		if err != nil {
			return err
		}
		for _, o := range batch {
			b.spawned.add(o.handle)
		}
		err = w.Update(func(tx *store.Tx) error { return b.spawner.spawnUnloaded(tx, batch) })
		if err != nil {
			return b.objects.blameAmong(err, batch)
		}
		done += int64(len(batch))
		b.Progress.report("spawning unloaded objects", done, b.objects.stream.count)
	}
	return nil
}

// connect sets the refs that have waited.
func (b *builder) connect(w *store.World) error {
	if err := b.waiting.Flush(); err != nil {
		return err
	}
	size, err := b.spool.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	in := bufio.NewReader(io.NewSectionReader(b.spool, 0, size))
	total := size / int64(binary.Size(waitingRef{}))
	for done := int64(0); done < total; done += batchSize {
		b.Progress.report("connecting refs", done, total)
		batch := make([]waitingRef, min(batchSize, total-done))
		if err := binary.Read(in, binary.LittleEndian, batch); err != nil {
			return err
		}
		if err := w.Update(func(tx *store.Tx) error { return b.setRefs(tx, batch) }); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) setRefs(tx *store.Tx, refs []waitingRef) error {
	for _, ref := range refs {
		e := tx.Entity(ref.From)
		k := b.objects.kinds[ref.Kind]
		where := door.Open(e).Residence()
		door.Open(tx).SetResidence(e.Handle(), residence.Loaded)
		if rows := e.List(k.Name); int(ref.Instance) < len(rows) { // An unloaded entity has lost its transient ones.
			rows[ref.Instance][k.Fields[ref.Field].Name] = ref.To
			e.SetList(k.Name, rows)
		}
		door.Open(tx).SetResidence(e.Handle(), where)
	}
	return tx.Err()
}

func (b *builder) finish(w *store.World) error {
	return w.Update(func(tx *store.Tx) error { return b.complete(tx, b.spawner) })
}

// inBatches gathers objects into slices of up to batchSize.
func inBatches(objects iter.Seq2[object, error]) iter.Seq2[[]object, error] {
	return func(yield func([]object, error) bool) {
		var batch []object
		for o, err := range objects {
			if err != nil {
				yield(nil, err)
				return
			}
			batch = append(batch, o)
			if len(batch) < batchSize {
				continue
			}
			if !yield(batch, nil) {
				return
			}
			batch = nil
		}
		yield(batch, nil)
	}
}
